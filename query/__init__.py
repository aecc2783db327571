"""The query language and the engine that answers it."""
