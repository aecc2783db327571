"""Stems words exactly as SQLite's text index does. SQLite offers its stemmer only through a table."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

_TOKENIZER = "porter unicode61 remove_diacritics 2"


def stem_each(words: Sequence[str]) -> list[list[str]]:
    """The stems of each word. Outside ASCII, SQLite may find none or several in one."""
    stems: list[list[str]] = [[] for _ in words]
    with closing(sqlite3.connect(":memory:")) as db:
        db.text_factory = lambda data: data.decode(errors="replace")
        db.execute(f"CREATE VIRTUAL TABLE words USING fts5(word, tokenize = '{_TOKENIZER}')")
        db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
        db.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(words))
        for number, stem in db.execute("SELECT doc, term FROM stems ORDER BY doc, offset"):
            stems[number].append(stem)
    return stems
