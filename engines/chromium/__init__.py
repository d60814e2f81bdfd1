"""Chromium, started by Playwright and driven over its DevTools session."""
