"""Firefox, started by us and driven through Selenium and Marionette in its privileged context."""
