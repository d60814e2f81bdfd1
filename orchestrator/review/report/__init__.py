"""A review as text, JSON, SARIF, JUnit and a page."""
