"""A project's root: where its extension is, and how its own build makes that."""
