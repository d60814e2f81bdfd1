"""Known errors and differences, which do not fail."""
