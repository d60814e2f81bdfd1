"""Which of a folder's files a package holds."""
