"""Read the ARAs that you use again, and hear what changed in them.

It moves each pin, and exits 1 if something that your entries rest on fell, vanished or was reworded.
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.output import paint, plain, print_json, say
from epistemic.model.text import counted, one_line, shortened, some_of

if TYPE_CHECKING:
    from epistemic.upstream.reports import UpdateReport

_MOST_UNRELATED = 10  # items of news that nothing of ours rests on
_LONGEST_TEXT = 300


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("pin", metavar="NAME", nargs="?", help="one of the pins (default: all)")
    parser.add_argument("--check", action="store_true", help="tell the news and write nothing, as for CI")
    add_store_options(parser)


def run(options: Namespace) -> int:
    with open_store(options) as store:
        report = store.update(options.pin, check=options.check)
    if options.json:
        print_json(report.to_json())
        return int(bool(report.affected))
    if not report.pins:
        say("Nothing is pinned. `epistemic use SOURCE --as NAME` pins another ARA.")
    for name, before, revision, has_moved in report.pins:
        moved = "would move" if options.check else "moved"
        step = "" if before == revision else f" from {(before or '?')[:12]} to {revision[:12]}"
        say(plain(f"{name} {moved}{step}." if has_moved else f"{name} is up to date."))
    print_news(report)
    return int(bool(report.affected))


def print_news(report: "UpdateReport") -> None:
    shown = report.news[: sum(bool(item.affected) for item in report.news) + _MOST_UNRELATED]
    for item in shown:
        say(f"\n{paint(plain(item.id), 'id')} {plain(item.event)}: {_line(item.title)}")
        for change in report.changed:
            if change.id == item.id and change.field in item.reworded_fields:
                say(f"  Before: {_line(change.before)}\n  After:  {_line(change.after)}")
        if item.reason:
            say(f"  Why: {plain(item.reason)}")
        if item.affected:
            say(f"  {paint('Resting on it', 'warning')}: {plain(some_of(item.affected, 20))}")
    if others := len({change.id for change in report.changed} - {item.id for item in shown}):
        say(f"\n{counted(others, 'other entry')} changed; --json lists every field.")
    if report.affected:
        advice = "With the pin moved, `epistemic check` says what to revise."
        say(f"\nAffected here: {plain(some_of(report.affected, 20))}. {advice}")
    elif any(pin.has_moved and pin.before for pin in report.pins):
        say("\n" * bool(report.changed) + "Nothing that you rest on fell or was reworded.")


def _line(text: str | None) -> str:
    return plain(shortened(one_line(text), _LONGEST_TEXT, at_word=True)) or "(none)"
