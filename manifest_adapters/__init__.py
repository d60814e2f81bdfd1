"""Reads a manifest as browsers do and fits it to each of them. Internal to orchestrator."""
