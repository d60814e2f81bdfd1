"""Scripted use of an extension, inside a one-shot verdict or a test."""
