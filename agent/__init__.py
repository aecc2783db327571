"""The doors for agents: the MCP server, Claude, and the play loop."""
