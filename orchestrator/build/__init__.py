"""From the files that an author has to the package that each browser gets."""
