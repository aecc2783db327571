"""What the graph implies, and what is wrong with it."""
