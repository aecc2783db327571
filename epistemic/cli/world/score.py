"""Give the relative human action efficiency (RHAE) of a history or an ARC recording."""

import re
from argparse import ArgumentParser, Namespace

from epistemic.cli.output import plain, print_json, say, terminal_width


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("recording", metavar="HISTORY", help="a history, or a recording of the ARC toolkit")
    parser.add_argument(
        "--baselines",
        metavar="COUNTS",
        help="the human actions for each level, as in 22,123,73; or the game's metadata.json"
        " (default: the history's own)",
    )


def run(options: Namespace) -> int:
    from epistemic.export.table_rendering import as_table
    from epistemic.world.arc_score import LevelScore, baselines_in, score

    counts = None
    if options.baselines is not None:
        listed = re.fullmatch(r"[-0-9,\s\[\]]*", options.baselines)
        counts = (
            list(map(int, re.findall(r"-?[0-9]+", listed[0]))) if listed else baselines_in(options.baselines)
        )
    result = score(options.recording, counts)
    if options.json:
        print_json(result.to_json())
        return 0
    rows = [{**level._asdict(), "score": f"{level.score:.2f}"} for level in result.levels]
    say(as_table(LevelScore._fields, rows, width=terminal_width()))
    say(plain(result.headline))
    return 0
