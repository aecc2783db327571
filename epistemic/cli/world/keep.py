"""Keep a program in the ARA, under src/world/, linked to the claims that it encodes."""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import add_store_options, listed_words, open_store
from epistemic.cli.output import plain, print_json, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("program", metavar="PROGRAM", help="a Python file")
    parser.add_argument("--encodes", metavar="IDS", help="such as C01,C02 (default: those that it has now)")
    add_store_options(parser)


def run(options: Namespace) -> int:
    from epistemic.world.program import load_program
    from epistemic.world.program_storage import keep

    with open_store(options) as store:
        kept = keep(store, load_program(options.program), encodes=listed_words(options.encodes))
    if options.json:
        print_json(kept._asdict())
    else:
        say(plain(f"{kept.path} encodes {', '.join(kept.encodes) or 'no claim yet'}."))
    return 0
