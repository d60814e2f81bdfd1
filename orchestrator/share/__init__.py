"""Frozen reports under unguessable links, served apart from the preview and its API."""
