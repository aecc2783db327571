"""Have Claude turn the claims' prose into clauses that `validate` can run.

epistemic formalize runs.csv
epistemic validate runs.csv --checks checks.yaml

Each draft is tried on the evidence. The ARA is not changed. It needs ANTHROPIC_API_KEY.
"""

import sys
from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import add_only_option, add_store_options, open_store
from epistemic.cli.claude_options import add_model_option, check_new
from epistemic.cli.output import paint, plain, print_json, say, terminal_width
from epistemic.cli.progress import progress_line
from epistemic.export.ownership import write_text
from epistemic.export.table_rendering import as_table
from epistemic.model.diagnostics import EpistemicError


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("evidence", nargs="+", metavar="EVIDENCE", help="files or folders of results")
    add_store_options(parser)
    add_model_option(parser)
    add_only_option(parser, "draft for")
    add("--out", metavar="FILE", default="checks.yaml", help="the new file to write (checks.yaml)")


def run(options: Namespace) -> int:
    from epistemic.agent.claude_client import Claude
    from epistemic.agent.formalize import checks_text, formalize

    claude = Claude.required(options.model, "fill in the file from `epistemic validate EVIDENCE --draft`")
    if "-" in options.evidence:
        raise EpistemicError("usage", "standard input can be read only once.", "Name a file.")
    check_new(options.out)
    with open_store(options) as store:
        drafts = formalize(store, options.evidence, claude, only=options.only, progress=progress_line)
    if drafts:
        write_text(options.out, checks_text(drafts))
    left = [draft for draft in drafts if draft.error]
    if options.json:
        written = {"drafts": [draft.to_json() for draft in drafts], "file": options.out if drafts else None}
        print_json(written | {"remaining": [draft.clauses.id for draft in left]})
    elif drafts:
        rows = [{"id": d.clauses.id, "verdict": d.outcome, "grounds": d.account} for d in drafts]
        say(as_table(list(rows[0]), rows, width=terminal_width(), paint=paint))
        say(plain(f"Wrote {options.out}. Review it, then validate with --checks {options.out}."))
    else:
        say("No live entry has a falsification in prose alone. --only drafts for any entry.")
    if left:
        ids = ",".join(draft.clauses.id for draft in left)
        say(plain(f"{left[0].error}\nDraft the rest with --only {ids} and another --out."), sys.stderr)
    return 2 if left else 0
