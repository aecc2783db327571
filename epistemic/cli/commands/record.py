"""Write a batch of operations: all of it lands, or none.

The batch is a JSON list, such as
  [{"op": "log", "type": "experiment", "title": "…", "result": "…"},
   {"op": "observe", "content": "…", "bound_to": ["$1"]}]
where "$1" is the id that the first operation made.

With --from NOTES, Claude proposes the batch, which is only shown as a dry run.
"""

import json
import os
import sys
from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import open_store
from epistemic.cli.claude_options import add_model_option, check_new
from epistemic.cli.output import plain, print_json, say
from epistemic.cli.write_options import add_write_options, print_receipt
from epistemic.export.ownership import write_text
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import one_line


def configure(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", metavar="FILE", help="JSON or JSON Lines; - for standard input")
    source.add_argument("--from", dest="notes", metavar="NOTES", help="notes or a transcript, for Claude")
    parser.add_argument("--out", metavar="FILE", help="with --from, a new file for the proposed batch")
    add_model_option(parser)
    add_write_options(parser, provenance=False)
    parser.epilog = _operations()


def _operations() -> str:
    """The help's list of operations. It is made from their models, so that none is left out."""
    from textwrap import fill

    from epistemic.discipline.operations import OPERATIONS

    lines = ["operations, each with its keys ([…] may be left out):"]
    for op, model in OPERATIONS.items():
        fields = {name: field.is_required() for name, field in model.model_fields.items()}
        del fields["provenance"]
        keys = [name for name in fields if fields[name]] + [f"[{n}]" for n in fields if not fields[n]]
        for lead, text in ((op, model.__doc__ or ""), ("", " ".join(keys))):
            lines.append(fill(one_line(text), 79, initial_indent=f"  {lead:13}", subsequent_indent=" " * 15))
    return "\n".join(lines)


def run(options: Namespace) -> int:
    from epistemic.importers.batch_files import MAX_BATCH_BYTES, read_batch

    if options.notes is not None:
        return _propose(options)
    if options.out or options.model:
        raise EpistemicError("usage", "--out and --model go with --from.", "See `epistemic record --help`.")
    if options.file.lstrip().startswith(("[", "{")) and not os.path.exists(options.file):
        hint = "Send the batch on standard input: echo '…' | epistemic record -"
        raise EpistemicError("usage", "FILE is the name of a file, and not the batch itself.", hint)
    batch = read_batch(*_read(options.file, MAX_BATCH_BYTES))
    with open_store(options) as store:
        print_receipt(store.record(batch, dry_run=options.dry_run), as_json=options.json)
    return 0


def _propose(options: Namespace) -> int:
    from epistemic.agent.claude_client import Claude
    from epistemic.agent.notes_to_batch import MAX_NOTES_BYTES, propose, read_notes

    notes = read_notes(*_read(options.notes, MAX_NOTES_BYTES))
    if options.out:
        check_new(options.out)
    with open_store(options) as store:
        operations, receipt = propose(store, notes, Claude.required(options.model))
    batch = "[" + ",\n ".join(json.dumps(operation, ensure_ascii=False) for operation in operations) + "]"
    if options.out:
        write_text(options.out, f"{batch}\n")
    if options.json:
        print_json(receipt.to_json() | {"operations": operations})
    elif not operations:
        say("Claude found nothing new to record.")
    else:
        print_receipt(receipt, as_json=False)
        if options.out:
            say(plain(f"To write it: epistemic record {options.out}"))
        else:
            say(plain(f"To write it, give this to `epistemic record -`:\n{batch}"))
    return 0


def _read(file: str, most: int) -> tuple[str, bytes]:
    """The file's name, and at most `most + 1` of its bytes, so that the caller can tell it is too long."""
    if file == "-":
        return "standard input", sys.stdin.buffer.read(most + 1)
    with open(file, "rb") as stream:
        return file, stream.read(most + 1)
