"""One grammar and one syntax tree, for queries and falsifiers alike."""
