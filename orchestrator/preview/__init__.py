"""The live preview: browsers that stay open, and follow the workspace's files."""
