"""What can be said of an extension by reading it, with no browser."""
