"""The coding agent: its model, its tools, its allowance, and one turn of its work."""
