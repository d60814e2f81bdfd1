"""One exploring run in each browser, over pages and typed text that carry marks."""
