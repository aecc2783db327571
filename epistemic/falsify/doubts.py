"""A misspelt value is never met, and so lets a claim survive unearned. This notices the near misses."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from unicodedata import normalize

from epistemic.falsify.compiler import Compiled
from epistemic.falsify.spelling import spell_column, spell_value

_NEAR = 0.8
_LONGEST = 100


def doubts_about(compiled: Compiled) -> Iterator[str]:
    pool = compiled.pool
    for reading, text in compiled.texts:
        column, wanted = spell_column(reading.column), _folded(text)
        tables = [table for table in compiled.tables if table.spellings(reading.column)]
        values = {
            _folded(value): value.strip()
            for table in tables
            for value in set(table.sample(table.column(reading.column)))
            if len(value) <= _LONGEST
        }
        others = sorted(values.keys() - {wanted})
        if alike := [value for value in others if _letters(value) == _letters(wanted) != ""]:
            yield f"{column} also holds {spell_value(values[alike[0]])}, which is not {spell_value(text)}."
        elif wanted not in values and (near := get_close_matches(wanted, others, n=1, cutoff=_NEAR)):
            met = f"lower({pool.slots[reading]}) = {pool.database.text(wanted)}"
            if not pool.database.rows(
                f"SELECT 1 FROM {pool.rows(compiled.tables, False)} WHERE {met} LIMIT 1"
            ):
                hint = f"Did you mean {spell_value(values[near[0]])}?"
                yield f"No row has {column} = {spell_value(text)}. {hint}"


def _folded(text: str) -> str:
    return normalize("NFC", text).strip().lower()


def _letters(text: str) -> str:
    """Without accents, width, spaces or punctuation."""
    return re.sub(r"[\W_]", "", normalize("NFKD", text))
