"""For each permission and host: where it was used, or that no code can use it."""
