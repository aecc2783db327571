"""A module for each command: its docstring is the help, `configure` adds options, `run` does it."""
