"""Everything that can be done to an installed extension, or asked of it, as values."""
