"""Run an experiment, log where its results came from, and test the claims bound to them.

epistemic run --title "Seed 3" --outputs 'out/*.csv' -- python train.py --seed 3
epistemic run --outputs tests.xml --record -- pytest --junitxml=tests.xml

It exits as the command did or, if that succeeded, as `epistemic validate` would.
"""

from argparse import REMAINDER, ArgumentParser, Namespace
from typing import TYPE_CHECKING

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.commands.validate import print_report
from epistemic.cli.output import paint, plain, print_first_diagnostics, print_json, say
from epistemic.cli.progress import progress_line
from epistemic.cli.write_options import add_id_list
from epistemic.model.diagnostics import EpistemicError

if TYPE_CHECKING:
    from epistemic.runs.logged_run import Run


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "command",
        nargs=REMAINDER,
        metavar="-- COMMAND",
        help="the program and its arguments; no shell is used",
    )
    add("--title", help="of the experiment (default: the command)")
    add(
        "--outputs",
        metavar="PATTERN",
        nargs="+",
        action="extend",
        default=[],
        help="the files or folders that it writes",
    )
    add("--parent", metavar="ID", help="the node that it falls under")
    add_id_list(parser, "--depends-on", "what it builds on")
    add("--record", action="store_true", help="keep the evidence, log the verdicts, and apply the rules")
    add(
        "--strict",
        action="store_true",
        help="also fail if an output is not written, or an entry is left open",
    )
    add_store_options(parser)


def run(options: Namespace) -> int:
    from epistemic.falsify.settings import Settings
    from epistemic.runs.logged_run import run_and_log
    from epistemic.runs.recorded_command import Command

    if options.command[:1] != ["--"] or len(options.command) < 2:
        hint = "Write, for example: epistemic run --outputs 'out/*.csv' -- python train.py"
        raise EpistemicError("usage", "the command goes last, after `--`.", hint)
    command = Command.typed(options.command[1:], options.outputs)
    node = {name: getattr(options, name) for name in ("title", "parent", "depends_on")}
    settings = Settings(record=options.record, strict=options.strict, progress=progress_line)
    with open_store(options) as store:
        progress_line.clear()
        done = run_and_log(store.workspace, command, node, settings, output_to_stderr=options.json)
    if options.json:
        print_json(done.to_json())
    else:
        print_run(done)
    return done.exit_code or done.report.exit_code


def print_run(done: "Run") -> None:
    say(f"Logged {paint(done.id, 'id')}. {plain(done.result)}")
    if done.report.verdicts:
        print_report(done.report, as_json=False)
        return
    if done.outputs and not done.was_stopped and not done.report.exit_code:
        say(paint("No entry with a clause is bound to those files by its `Tested on`.", "aside"))
    print_first_diagnostics(done.report.diagnostics)
