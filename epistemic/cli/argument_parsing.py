"""Parses a command's arguments, and turns argparse's complaints into refusals."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from typing import NoReturn

from epistemic.cli import commands
from epistemic.model.diagnostics import EpistemicError


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        asks_for_json = "invalid choice: 'json'" in message
        hint = "For JSON, give --json." if asks_for_json else f"See `{self.prog} --help`."
        raise EpistemicError("usage", f"{message}.", hint)


def parser_for(name: str) -> ArgumentParser:
    command = commands.load(name)
    parser = _Parser(
        prog=f"epistemic {name}",
        description=command.__doc__,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,  # or a new option could change what a script's abbreviation means
    )
    command.configure(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, refusals included")
    return parser


def parse(name: str, words: list[str]) -> Namespace:
    """Raises SystemExit once it has printed the --help that was asked for."""
    parser = parser_for(name)
    options, left = parser.parse_known_args(words)
    # argparse closes a list at the first option, as in `revise C01 --because N01 status=testing`.
    lists = [a.dest for a in parser._actions if not a.option_strings and a.nargs in ("*", "+")]
    for word in left:
        if word.startswith("-") or not lists:
            from epistemic.cli.usage_hints import unexpected_word

            raise unexpected_word(word, parser, options)
        getattr(options, lists[-1]).append(word)
    return options
