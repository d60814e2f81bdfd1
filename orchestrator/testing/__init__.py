"""The public Python API: the type of pytest's `preview` fixture, and the error that it raises."""

from orchestrator.testing.preview import CommandFailed, Preview

__all__ = ["CommandFailed", "Preview"]
