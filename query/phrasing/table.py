"""Loads the table of phrasings from `rows/`. docs/reference/questions.md describes how a row is written."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

_PART = re.compile(r"\{[^}]+\}|[()\[\]|]|[^\s()\[\]|{]+")
_ARROW = re.compile(r"\s(=>|~>)(?:\s|$)")
_CLOSING = {"(": ")", "[": "]"}


class Slot(NamedTuple):
    """`{target}`, `{target2}` for a second one, or `{adjective*}` for any number."""

    name: str
    category: str
    repeats: bool


class Choice(NamedTuple):
    """`(a|b c)`. An optional part, `[a]`, has an empty option as well."""

    options: tuple[tuple["Part", ...], ...]


Part: TypeAlias = str | Slot | Choice


class Phrasing(NamedTuple):
    pattern: Choice
    meanings: tuple[tuple[str, int], ...]
    """Each is a template of plain query text, and its doubt: 0 if it is certain, else its rank from 1."""


@cache
def phrasings() -> dict[str, list[Phrasing]]:
    """The rows of each category."""
    table = defaultdict(list)
    for file in sorted(Path(__file__).with_name("rows").glob("*.txt")):
        category = ""
        for line in re.sub(r"\n +", " ", file.read_text("utf-8")).splitlines():
            if line.startswith("== "):
                category = line.removeprefix("== ")
            elif line and not line.startswith("#"):
                table[category].append(_phrasing(line))
    return dict(table)


@cache
def known_words() -> frozenset[str]:
    return frozenset().union(*map(words_of_category, phrasings()))


@cache
def words_of_category(category: str) -> frozenset[str]:
    rows = phrasings()[category]
    return frozenset(part for row in rows for part in leaves_of(row.pattern) if isinstance(part, str))


def leaves_of(choice: Choice) -> Iterator[str | Slot]:
    for option in choice.options:
        for part in option:
            if isinstance(part, Choice):
                yield from leaves_of(part)
            else:
                yield part


def _phrasing(line: str) -> Phrasing:
    pattern, *rest = _ARROW.split(line)
    meanings = [
        (template.strip(), 0 if arrow == "=>" else rank)
        for rank, (arrow, template) in enumerate(zip(rest[::2], rest[1::2], strict=True), 1)
    ]
    return Phrasing(_choice(iter(_PART.findall(pattern))), tuple(meanings or [("", 0)]))


def _choice(parts: Iterator[str], closing: str | None = None) -> Choice:
    options: list[list[Part]] = [[]]
    while (part := next(parts, None)) != closing:
        if part is None or part in _CLOSING.values():
            raise ValueError(f"a row of phrasings has unbalanced brackets, after {options}")
        if part == "|":
            options.append([])
        elif part in _CLOSING:
            options[-1].append(_choice(parts, _CLOSING[part]))
        elif part.startswith("{"):
            name = part.strip("{*}")
            options[-1].append(Slot(name, name.rstrip("23"), part.endswith("*}")))
        else:
            options[-1].append(part)
    return Choice(tuple(map(tuple, options + [[]] * (closing == "]"))))
