"""Pin another ARA, so that your claims can rest on its entries.

Its entries are copied under upstream/NAME/. From then on NAME:C05 stands wherever an id can.
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.commands.update import print_news
from epistemic.cli.output import plain, print_json, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="a folder, a .zip, a git URL, or a store")
    parser.add_argument(
        "--as", dest="pin", metavar="NAME", required=True, help="what to call it, such as lab"
    )
    parser.add_argument("--ref", help="a git branch, tag or commit (default: the default branch)")
    parser.add_argument("--subfolder", metavar="PATH", help="the ARA's folder in the git repository")
    parser.add_argument(
        "--source-name", metavar="NAME", help="the ARA's name, if SOURCE is a store of several"
    )
    parser.add_argument("--replace", action="store_true", help="give a name that is taken to this source")
    add_store_options(parser)


def run(options: Namespace) -> int:
    with open_store(options) as store:
        report = store.use(
            options.source, options.pin, ref=options.ref, subfolder=options.subfolder,
            source_name=options.source_name, replace=options.replace,
        )  # fmt: skip
    name, _, revision, _ = report.pins[0]
    if options.json:
        print_json({"name": name, "revision": revision} | report.to_json())
    else:
        say(
            plain(
                f"Pinned {name} at {revision[:12]}, under upstream/{name}/. Name its entries as {name}:C01."
            )
        )
        print_news(report)
    return int(bool(report.affected))
