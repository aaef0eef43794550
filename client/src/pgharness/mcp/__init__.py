"""The MCP gate: an agent's tools, for an outside agent.  It needs the extra "server"."""
