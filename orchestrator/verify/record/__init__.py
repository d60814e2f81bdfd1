"""Doing steps in one browser, and keeping what was seen after each."""
