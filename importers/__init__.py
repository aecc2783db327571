"""ARA folders to entries with their source text; evidence files to tables."""
