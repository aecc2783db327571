"""The real thing that a theory is about: the protocol, and adapters."""
