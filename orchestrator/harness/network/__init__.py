"""A browser's whole network: a proxy that answers from fixtures and the user's files, forwards, or blocks."""
