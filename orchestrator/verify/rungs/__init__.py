"""The steps of a verdict in one browser. Each belongs to a rung, takes the harness, and has its own findings."""
