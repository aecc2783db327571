"""The options that say how evidence is read."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from epistemic.importers.evidence.number_formats import Mark


def add_decimal_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--decimal",
        choices=("point", "comma"),
        help="the decimal mark, where a number such as 1,234 leaves it open",
    )


def decimal_mark(options: Namespace) -> "Mark | None":
    return None if options.decimal is None else "," if options.decimal == "comma" else "."
