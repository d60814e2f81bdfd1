"""The command that opens the Code tab."""
