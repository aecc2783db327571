"""Promote an observation to a claim or other belief, at closure.

epistemic crystallize O01 --signal empirical-resolution --because N02 --status supported \\
    --title "Warmup helps" --statement "…" --conditions "…" --falsification "…"

A claim needs its statement, conditions and falsification. Without --status it is a hypothesis.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.write_options import (
    add_field_option,
    add_id_list,
    add_write_options,
    fields_from,
    run_operation,
)
from epistemic.model.kinds import LOGIC_KINDS

_TEXTS = {
    "title": "its heading",
    "statement": "what a claim asserts",
    "conditions": "where a claim holds",
    "falsification": "what would disprove a claim",
    "status": "hypothesis, or with --because, supported or refuted",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("observation", metavar="OBSERVATION", help="its id")
    closures = "empirical-resolution, verbal-affirmation, artifact-commitment or topic-abandonment"
    parser.add_argument("--signal", help=f"the closure: {closures}")
    parser.add_argument("--kind", help=f"{', '.join(LOGIC_KINDS)} or dead_end (default: claim)")
    for name, help in _TEXTS.items():
        parser.add_argument(f"--{name}", metavar="TEXT", help=help)
    parser.add_argument(
        "--source", dest="sources", metavar="SOURCE", action="append", help="label ← place «words»"
    )
    add_id_list(parser, "--depends-on", "its premises")
    add_id_list(parser, "--because", "the experiment that shows it")
    add_field_option(parser)
    add_write_options(parser)


def run(options: Namespace) -> int:
    names = ("observation", "signal", "kind", *_TEXTS, "sources", "depends_on", "because")
    return run_operation(options, "crystallize", *names, fields=fields_from(options.set))
