"""What the ARA records of its own past. Nothing here is inferred from how things stand now."""
