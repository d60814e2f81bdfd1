"""What several checks share, and the longer parts of single ones."""
