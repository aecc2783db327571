"""The prompt: a conversation with one store, from a terminal or a pipe."""
