"""Recorded sites: reading a HAR file, and answering a browser's requests from it."""
