"""A rehearsal of the stores' review: what the packages ask for, load and send."""
