"""Start an empty ARA."""

from argparse import ArgumentParser, Namespace

from epistemic.cli.output import print_outcome


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", nargs="?", default="ara", help="a new folder (default: ara)")
    parser.add_argument("--title", help="what the research is called")


def run(options: Namespace) -> int:
    from epistemic.api import init

    init(options.path, title=options.title).close()
    print_outcome(f'Made {options.path}. Begin with: epistemic log question "…"', [], as_json=options.json)
    return 0
