"""One prompt, for commands and for requests to the agent."""
