"""One extension in one browser: its network, its actions, waiting for it, and its problems."""
