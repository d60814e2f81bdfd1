"""Sending a verified package to the author's own store account."""
