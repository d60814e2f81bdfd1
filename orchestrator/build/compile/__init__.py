"""Turns TypeScript, JSX, Sass and imports into files that a browser runs, and leaves every other file alone."""
