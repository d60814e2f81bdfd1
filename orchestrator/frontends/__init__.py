"""The ways in. They hold no logic of their own."""
