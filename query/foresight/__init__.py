"""Questions about what an ARA implies, answered with no model of language."""
