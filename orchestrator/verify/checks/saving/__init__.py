"""What the checks of saved choices share: where the settings are, how to change them, and what a change has stored."""
