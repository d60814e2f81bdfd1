"""The command that freezes a report under a link."""
