"""Splits a text into the queries that it holds, at the semicolons between them."""

import re

# An apostrophe within a word opens no string.
_PIECE = re.compile(
    r""""(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\]|\\.)*'|“[^“”]*”|‘[^‘’]*’|\[[^\[\]]*\]|(?P<end>;)""", re.DOTALL
)
_LONGEST = 10_000  # characters; a longer text is left whole, for the parser to judge


def queries_in(text: str) -> list[str]:
    """If there are fewer than two, the text as it is."""
    if len(text) > _LONGEST:
        return [text]
    ends = [found.start() for found in _PIECE.finditer(text) if found["end"]]
    parts = (text[start + 1 : end] for start, end in zip([-1, *ends], [*ends, len(text)], strict=True))
    queries = [part.strip() for part in parts if part.strip().strip("?？")]
    return queries if len(queries) > 1 else [text]
