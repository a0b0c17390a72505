"""Long work, as the CLI calls it and as the window runs it in a process of its own."""
