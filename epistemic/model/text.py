"""Wording that all messages share: counts, short lists, and text cut to a line or a length."""

from collections.abc import Sequence

from epistemic.model.kinds import plural_of


def one_line(text: str | None) -> str:
    return " ".join(text.split()) if text else ""


def shortened(text: str, most: int, *, at_word: bool = False) -> str:
    """At most this many characters, the last of them `…` if any were cut.

    `at_word` cuts between words, if there is a space in the last third.
    """
    if len(text) <= most:
        return text
    space = text.rfind(" ", most * 2 // 3, most) if at_word else -1
    kept = text[: space if space > 0 else max(most - 1, 0)]
    return f"{kept.rstrip(' ,;:—-(') if at_word else kept}…"


def counted(count: int, noun: str) -> str:
    """`1 dead end`, `2,000 claims`."""
    return f"{count:,} {noun.replace('_', ' ') if count == 1 else plural_of(noun)}"


def joined_with(words: Sequence[str], conjunction: str) -> str:
    """`claim, heuristic or prediction`."""
    return f" {conjunction} ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def some_of(names: Sequence[str], most: int = 5) -> str:
    """`C01, C02 and 3 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
