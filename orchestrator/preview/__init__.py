"""The live preview, and the proxy that stands in for the web."""
