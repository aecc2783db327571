"""Text search on PostgreSQL that finds and ranks exactly as SQLite's does.

PostgreSQL's own search cuts, stems and ranks words differently. So SQLite, in memory, stems each word
once; PostgreSQL holds the stems under an inverted index, and works out the same BM25.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from epistemic.store.database import Bind
from epistemic.store.stemmer import stem_each
from epistemic.store.text_index import words_of

SEARCH_COLUMNS = ("ara", "serial", "length", "words", "title_stems", "body_stems", "text")

_K1, _B, _TITLE_WEIGHT = 1.2, 0.75, 3
_LONGEST_INDEXED = 200  # PostgreSQL bounds an index row
_MOST_REMEMBERED = 200_000


class TextSearch:
    def __init__(self) -> None:
        self._stems: dict[str, list[str]] = {}

    def rows(self, ara: str, texts: Sequence[tuple[int, str, str]]) -> Iterator[tuple[Any, ...]]:
        stemmed = iter(self._stemmed([text for _, *both in texts for text in both]))
        for (serial, title, body), in_title, in_body in zip(texts, stemmed, stemmed, strict=True):
            stems = in_title + in_body
            yield (
                ara,
                serial,
                len(stems),
                _keys(stems),
                _spaced(in_title),
                _spaced(in_body),
                f"{title} {body}",
            )

    def matching(self, phrases: Sequence[str], substrings: Sequence[str], bind: Bind, *, every: bool) -> str:
        conditions = [f"strpos(text, {bind(text)}) > 0" for text in substrings]
        found, scores = [], []
        for stems in self._stemmed(phrases):
            run = f"CAST({bind(_spaced(stems))} AS TEXT)"
            holds = _has_all(stems, bind)
            if len(stems) > 1:
                holds = f"({holds} AND strpos(title_stems || '|' || body_stems, {run}) > 0)"
            found.append(holds)
            scores.append(_score(holds, run) if stems else "0")
        if found:
            conditions.insert(0, f"({(' AND ' if every else ' OR ').join(found)})")
        rank = f"-({' + '.join(scores)})" if scores else "0"
        return f"SELECT serial, {rank} AS rank FROM search WHERE {' AND '.join(conditions)}"

    def holding(self, word: str, bind: Bind) -> str:
        return f"SELECT serial FROM search WHERE {_has_all(self._stemmed([word])[0], bind)}"

    def _stemmed(self, texts: Sequence[str]) -> list[list[str]]:
        if len(self._stems) > _MOST_REMEMBERED:
            self._stems.clear()
        split = [words_of(text).split() for text in texts]
        if new := list(set().union(*split).difference(self._stems)):
            self._stems.update(zip(new, stem_each(new), strict=True))
        return [[stem for word in words for stem in self._stems[word]] for words in split]


def _keys(stems: list[str]) -> list[str]:
    return list({stem[:_LONGEST_INDEXED] for stem in set(stems)})


def _has_all(stems: list[str], bind: Bind) -> str:
    return f"words @> CAST({bind(_keys(stems))} AS TEXT[])" if stems else "FALSE"


def _spaced(stems: list[str]) -> str:
    """Each stem has spaces of its own, so that neighbouring matches do not overlap."""
    return f" {'  '.join(stems)} " if stems else ""


def _score(holds: str, run: str) -> str:
    def count(column: str) -> str:
        removed = f"octet_length({column}) - octet_length(replace({column}, {run}, ''))"
        return f"(({removed}) / octet_length({run}))"

    frequency = f"CAST({_TITLE_WEIGHT} * {count('title_stems')} + {count('body_stems')} AS FLOAT)"
    rarity = (
        "(SELECT CASE WHEN entries > 2 * hits THEN ln((entries - hits + 0.5) / (hits + 0.5)) ELSE 1e-6 END"
        f" FROM (SELECT CAST(count(*) AS FLOAT) AS hits FROM search WHERE {holds}) AS matched,"
        " (SELECT count(*) AS entries FROM search) AS whole)"
    )
    mean_length = "(SELECT CAST(sum(length) AS FLOAT) / count(*) FROM search)"
    damping = f"{_K1} * ({1 - _B} + {_B} * length / {mean_length})"
    return f"{rarity} * ({frequency} * {_K1 + 1} / ({frequency} + {damping}))"
