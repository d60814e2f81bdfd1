"""Commands that record the workspace's files, and go back to them."""
