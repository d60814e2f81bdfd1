"""The commands as an MCP server."""
