"""Commands that run the coding agent, and account for it."""
