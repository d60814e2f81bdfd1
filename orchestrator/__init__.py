"""Says whether a browser extension really runs in Chromium and in Firefox.

The command line, its JSON and the HTTP routes are the public interface. In Python, only `__all__` is, here
and in `orchestrator.testing`.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"
