"""Give the relative human action efficiency (RHAE) of an ARC recording."""

import re
from argparse import ArgumentParser, Namespace

from epistemic.cli.output import plain, print_json, say, terminal_width


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("recording", metavar="RECORDING", help="as the ARC toolkit saves it")
    parser.add_argument(
        "--baselines",
        required=True,
        metavar="COUNTS",
        help="the human actions for each level, as in 22,123,73; or the game's metadata.json",
    )


def run(options: Namespace) -> int:
    from epistemic.export.table_rendering import as_table
    from epistemic.world.arc_score import LevelScore, baselines_in, score

    listed = re.fullmatch(r"[-0-9,\s\[\]]*", options.baselines)
    counts = [int(count) for count in re.findall(r"-?[0-9]+", listed[0])] if listed else None
    result = score(options.recording, baselines_in(options.baselines) if counts is None else counts)
    if options.json:
        print_json(result.to_json())
        return 0
    rows = [{**level._asdict(), "score": f"{level.score:.2f}"} for level in result.levels]
    say(as_table(LevelScore._fields, rows, width=terminal_width()))
    best = f", the best of {result.plays} plays" * (result.plays > 1)
    say(plain(f"RHAE {result.score:.4f} for {result.game}{best}"))
    return 0
