"""Finds a quote in a text, whatever the wrapping, markup, letter case and punctuation.

Words, numbers with their signs, and the symbols that change a meaning must all match, in order.
"""

import html
import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate, pairwise

from epistemic.store.text_index import UNSPACED

_TOKEN = re.compile(
    rf"[{UNSPACED}]|(?:(?<![\w)%-])-(?=\.?\d))?(?:(?<![\w.])\.(?=\d))?[^\W_{UNSPACED}]+(?:(?<=\d)\.\d+)*"
    r"|[<>=≤≥≠≈%→←±]"
)
_MARKUP = re.compile(r"\]\([^\s()]*\)|<!--|-->|</?(?:b|i|u|em|strong|code|br|sub|sup) ?/?>|\\[nt]")
_EMPHASIS = re.compile(r"[*`]")
_SYMBOLS = {"->": "→", "=>": "→", "<-": "←", "<=": "≤", ">=": "≥", "!=": "≠", "−": "-", "–": "-"}
_SYMBOL_SPELLING = re.compile("|".join(_SYMBOLS))
_ELLIPSIS = re.compile(r"\[?(?:\.{3,}|…|\. \. \.)\]?")
_BLOCK_QUOTE = re.compile(r"^[ \t>]+", re.MULTILINE)


def tokens_of(text: str) -> list[str]:
    if "\\u" in text:  # as JSON spells what is not ASCII
        text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), text)
    text = unicodedata.normalize("NFKC", html.unescape(text)).casefold()
    text = _EMPHASIS.sub(" ", _MARKUP.sub(" ", text))
    return _TOKEN.findall(_SYMBOL_SPELLING.sub(lambda symbol: _SYMBOLS[symbol[0]], text))


def fragments_of(quote: str) -> list[str]:
    """The quote's parts between `...`, as tokens joined by spaces. A part cut mid-word has no last space."""
    parts = _ELLIPSIS.split(quote)
    fragments = []
    for number, part in enumerate(parts):
        if tokens := tokens_of(part):
            cut_short = number < len(parts) - 1 and part[-1].isalnum()
            fragments.append(f" {' '.join(tokens)}{'' if cut_short else ' '}")
    return fragments


class TokenizedText:
    """A text in which to look for quotes. It starts at `first_line` of its file."""

    def __init__(self, text: str, first_line: int = 1) -> None:
        self._first_line = first_line
        # A `>` that starts a line is markup, or a comparison that was wrapped.
        readings = dict.fromkeys((_BLOCK_QUOTE.sub("", text), text) if ">" in text else (text,))
        self._readings = [self._joined_tokens(reading) for reading in readings]

    @staticmethod
    def _joined_tokens(text: str) -> tuple[str, list[int]]:
        lines = ["".join(f" {token}" for token in tokens_of(line)) for line in re.split(r"\r\n?|\n", text)]
        return f"{''.join(lines)} ", list(accumulate(map(len, lines)))

    def find(self, fragments: list[str], lines: tuple[int, int] | None = None) -> int | None:
        """The line where the quote starts. It may run over the edge of `lines`, as wrapped text does."""
        for words, ends in self._readings:
            low, high = 0, len(words)
            if lines:
                before, last = (line - self._first_line for line in (lines[0] - 1, lines[1]))
                low = ends[min(before, len(ends) - 1)] if before >= 0 else 0
                high = ends[min(last, len(ends) - 1)] if last >= 0 else 0
            start = at = words.find(fragments[0], max(0, low - len(fragments[0]) + 2))
            for previous, fragment in pairwise(fragments):
                at = words.find(fragment, at + len(previous) - 1) if at >= 0 else at
            if 0 <= at < high:
                return self._first_line + bisect_right(ends, start)
        return None
