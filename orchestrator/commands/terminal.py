"""Commands that serve all the others: to a person at a prompt, and to other agents."""
