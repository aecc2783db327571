"""Show the commands behind a node or a claim and, if you agree, run them again.

epistemic reproduce C07
epistemic reproduce N12 --yes

Exits 1 if a repeat disagrees with its record, and 2 if nothing was run.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.commands.run import print_run
from epistemic.cli.output import REFUSED, paint, plain, print_json, say
from epistemic.cli.progress import progress_line

if TYPE_CHECKING:
    from epistemic.runs.reproduction import RecordedRun, Repeat

_AGREEMENT = {True: "agree", False: "differ", None: "none to compare"}


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("id", metavar="ID", help="a node that records a command, or an entry that rests on some")
    add("--yes", action="store_true", help="run the commands without asking")
    add("--record", action="store_true", help="keep the evidence, log the verdicts, and apply the rules")
    add_store_options(parser)


def run(options: Namespace) -> int:
    from epistemic.falsify.settings import Settings
    from epistemic.runs.reproduction import reproduce

    def consent(runs: Sequence["RecordedRun"]) -> bool:
        say("\n".join(map(_shown, runs)), sys.stderr if options.json else sys.stdout)
        return bool(options.yes) or _person_agrees(options.json)

    settings = Settings(record=options.record, progress=progress_line)
    with open_store(options) as store:
        found = reproduce(store.workspace, options.id, consent, settings, output_to_stderr=options.json)
    if options.json:
        print_json(found.to_json())
    else:
        for repeat in found.repeats:
            _print_repeat(repeat)
    if not found.repeats:
        say("Nothing was run. If you trust these commands, add --yes.", sys.stderr)
        return REFUSED
    last = found.repeats[-1].run
    if last.was_stopped:
        return last.exit_code
    return (
        REFUSED
        if any(each.run.report.exit_code == REFUSED for each in found.repeats)
        else int(not found.agrees)
    )


def _shown(run: "RecordedRun") -> str:
    from epistemic.runs.recorded_command import visible

    node, command = run
    commit = node.fields.get("git_commit")
    was_dirty = str(node.fields.get("git_dirty")).lower() == "true"
    details = {
        "runs": str(command),
        "in": command.directory,
        "reads from the environment": ", ".join(command.variables),
        "writes over": ", ".join(command.output_patterns),
        "recorded at commit": f"{commit}{', with uncommitted changes' * was_dirty}" if commit else "",
    }
    lines = [f"    {label}: {visible(text)}" for label, text in details.items() if text]
    return "\n".join((f"{paint(visible(node.id), 'id')} {visible(node.title)}", *lines))


def _person_agrees(as_json: bool) -> bool:
    """Only someone at a terminal who was shown the commands can agree. Piped input is no answer."""
    if not (sys.stdin.isatty() and sys.stderr.isatty() and (as_json or sys.stdout.isatty())):
        return False
    print("Run this with your own rights? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().casefold() in ("y", "yes")


def _print_repeat(repeat: "Repeat") -> None:
    print_run(repeat.run)
    headline = f"{repeat.run.id} {'agrees' if repeat.agrees else 'does not agree'} with {plain(repeat.of)}."
    parts = f"Outputs: {_AGREEMENT[repeat.outputs_agree]}. Verdicts: {_AGREEMENT[repeat.verdicts_agree]}."
    say(f"{paint(headline, 'green' if repeat.agrees else 'red')} {parts}")
    for difference in repeat.differences:
        say(f"    {plain(difference)}")
