"""Count the entries, and show how they grew."""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.output import paint, plain, print_json, say, terminal_width
from epistemic.export.table_rendering import as_table
from epistemic.model.kinds import plural_of


def configure(parser: ArgumentParser) -> None:
    add_store_options(parser)


def run(options: Namespace) -> int:
    from epistemic.store.slice_notice import slice_notice

    with open_store(options) as store:
        found = store.stats()
        with store.workspace.reading() as view:
            notice = slice_notice(view)
    if options.json:
        print_json(found.to_json() | ({"notes": [notice]} if notice else {}))
        return 0
    parts = found.statuses | {"node": found.types, "link": found.links}
    counts = found.counts | {"link": sum(found.links.values())}
    rows = [
        {"kind": plural_of(kind), "count": f"{count:,}", "of which": _listed(parts.get(kind, {}))}
        for kind, count in counts.items()
    ]
    say(as_table(("kind", "count", "of which"), rows, width=terminal_width(), paint=paint))
    if found.growth:
        totals = [
            {"by" if key == "period" else plural_of(key): value for key, value in row.items()}
            for row in found.growth
        ]
        say(f"\n{as_table(list(totals[0]), totals, width=terminal_width(), paint=paint)}")
    if found.undated:
        undated = {kind if count == 1 else plural_of(kind): count for kind, count in found.undated.items()}
        say(plain(f"No record gives a date for {_listed(undated)}."))
    if notice:
        say(plain(notice))
    return 0


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())
