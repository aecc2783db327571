"""The subcommands of `epistemic world`: a module each, shaped like a command, and found by its file name."""
