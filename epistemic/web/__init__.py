"""The viewer: a read-only page, served on loopback or written as one file."""
