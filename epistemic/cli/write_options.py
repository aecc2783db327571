"""What the commands that write have in common."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.output import paint, plain, print_diagnostics, print_json, say
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.receipt import Receipt
from epistemic.model.status import PROVENANCES

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def add_write_options(parser: ArgumentParser, *, provenance: bool = True) -> None:
    if provenance:
        parser.add_argument(
            "--provenance", choices=PROVENANCES, help="whose word it is (default: ai-suggested)"
        )
    parser.add_argument("--dry-run", action="store_true", help="show the diff, and change nothing")
    add_store_options(parser)


def add_id_list(parser: ArgumentParser, flag: str, help: str) -> None:
    parser.add_argument(flag, metavar="ID", action="extend", type=_ids, help=f"{help}; several with commas")


def add_field_option(parser: ArgumentParser) -> None:
    parser.add_argument("--set", metavar="FIELD=TEXT", action="append", default=[], help="any other field")


def fields_from(assignments: list[str]) -> dict[str, Any]:
    """A field given several times is a list; `FIELD=` removes one."""
    values: dict[str, list[str]] = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise EpistemicError(
                "usage", f"`{assignment}` is not FIELD=TEXT.", 'Write conditions="Below 24 layers."'
            )
        values.setdefault(name.strip(), []).append(value)
    return {name: texts if len(texts) > 1 else texts[0] or None for name, texts in values.items()}


def run_operation(options: Namespace, op: str, *names: str, **given: Any) -> int:
    """Records one operation, made of these options and values."""
    operation = {"op": op, **{name: getattr(options, name) for name in (*names, "provenance")}, **given}
    with open_store(options) as store:
        print_receipt(store.record([operation], dry_run=options.dry_run), as_json=options.json)
    return 0


def print_receipt(receipt: Receipt, *, as_json: bool) -> None:
    """The ids alone go to standard output, so that a script can keep them."""
    if as_json:
        print_json(receipt.to_json())
        return
    if receipt.diff is None:
        for id in receipt.ids:
            say(plain(id))
    else:
        print_diff(receipt.diff)
        say(f"A dry run: nothing was written. It would give {plain(', '.join(receipt.ids))}.", sys.stderr)
    print_diagnostics(receipt.diagnostics)


def print_diff(diff: str) -> None:
    for line in plain(diff).splitlines():
        say(paint(line, _DIFF_COLOURS.get(line[:1], "")))


def _ids(text: str) -> list[str]:
    return [id.strip() for id in text.split(",") if id.strip()]
