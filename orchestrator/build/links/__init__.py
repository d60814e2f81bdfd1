"""The ways in which one file names another."""
