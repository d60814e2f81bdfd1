"""From observations in a browser to a verdict."""
