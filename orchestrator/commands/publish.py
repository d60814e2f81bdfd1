"""The command that uploads to a store."""
