"""What the commands that call Claude have in common."""

import os
from argparse import ArgumentParser

from epistemic.model.diagnostics import EpistemicError


def add_model_option(parser: ArgumentParser) -> None:
    parser.add_argument("--model", help="the Claude model to use (default: $EPISTEMIC_MODEL)")


def check_new(file: str) -> None:
    """Refuses a file that exists or can't be written. Call it before a reply from Claude is paid for."""
    if os.path.lexists(file):
        hint = "Name a new file with --out."
        raise EpistemicError("exists", f"{file} is already there, and is left as it is.", hint)
    if not os.access(os.path.join(os.path.dirname(file), "."), os.W_OK):
        raise EpistemicError("io-error", "its folder is missing, or can't be written to.", file=file)
