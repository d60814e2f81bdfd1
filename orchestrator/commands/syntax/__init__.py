"""Reading a command from a shell's words, a typed line or JSON, and explaining it."""
