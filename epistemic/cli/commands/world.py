"""Run theories: backtest a program, plan in it, and act on the plan."""

from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from epistemic.cli import world
from epistemic.cli.commands import summary_of


def configure(parser: ArgumentParser) -> None:
    subparsers = parser.add_subparsers(dest="subcommand", metavar="SUBCOMMAND", required=True)
    for name in subcommand_names():
        module = _subcommand(name)
        subparser = subparsers.add_parser(
            name,
            help=summary_of(module),
            description=module.__doc__,
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.configure(subparser)
        subparser.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON")


def run(options: Namespace) -> int:
    return int(_subcommand(options.subcommand).run(options))


def subcommand_names() -> list[str]:
    return [module.name for module in iter_modules(world.__path__) if not module.name.startswith("_")]


def _subcommand(name: str) -> ModuleType:
    return import_module(f"{world.__name__}.{name}")
