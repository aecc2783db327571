"""A store tied to the folders that it mirrors. The only code that writes to either."""
