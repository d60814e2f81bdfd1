"""Judges the update from an older version, on what that version stored and with its pages still open."""
