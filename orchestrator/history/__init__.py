"""Checkpoints, the agent's conversation, and who has seen which edit. `api.History` is the way in."""
