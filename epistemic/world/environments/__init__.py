"""Real environments: the protocol that they follow, and adapters for Gymnasium and ARC."""
