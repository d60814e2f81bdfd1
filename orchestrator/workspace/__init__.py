"""A workspace's settings and state."""
