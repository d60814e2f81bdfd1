"""Finds the credentials in a recording, and replaces each wherever its value appears."""
