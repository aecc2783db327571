"""The rules of writing. Each is a pure function from a view and an operation to a changeset or a refusal."""
