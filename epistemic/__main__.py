"""Runs the command line, for `python -m epistemic`."""

import sys

from epistemic.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
