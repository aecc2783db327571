"""Write a batch of operations: all of it lands, or none.

The batch is a JSON list, such as
  [{"op": "log", "type": "experiment", "title": "…", "result": "…"},
   {"op": "observe", "content": "…", "bound_to": ["$1"]}]
where "$1" is the id that the first operation made.
"""

import sys
from argparse import ArgumentParser, Namespace

from epistemic.cli.options import open_store
from epistemic.cli.writing import add_write_options, print_receipt


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="JSON or JSON Lines; - for standard input")
    add_write_options(parser, provenance=False)


def run(options: Namespace) -> int:
    from epistemic.importers.batches import MAX_BATCH_BYTES, read_batch

    if options.file == "-":
        batch = read_batch("standard input", sys.stdin.buffer.read(MAX_BATCH_BYTES + 1))
    else:
        with open(options.file, "rb") as file:
            batch = read_batch(options.file, file.read(MAX_BATCH_BYTES + 1))
    with open_store(options) as store:
        print_receipt(store.record(batch, dry_run=options.dry_run), as_json=options.json)
    return 0
