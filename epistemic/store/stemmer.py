"""Stems words exactly as SQLite's text index does. SQLite offers its stemmer only through a table."""

import os
import sqlite3
import threading
from collections.abc import Sequence
from functools import cache

_TOKENIZER = "porter unicode61 remove_diacritics 2"
_ONE_AT_A_TIME = threading.Lock()


@cache
def _tables(process: int) -> sqlite3.Connection:
    """Made once, since that is slow. `process` is the cache's key, so a fork gets its own connection."""
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.text_factory = lambda data: data.decode(errors="replace")
    db.execute(f"CREATE VIRTUAL TABLE words USING fts5(word, tokenize = '{_TOKENIZER}')")
    db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
    return db


def stem_each(words: Sequence[str]) -> list[list[str]]:
    """The stems of each word. Outside ASCII, SQLite may find none or several in one."""
    stems: list[list[str]] = [[] for _ in words]
    with _ONE_AT_A_TIME:
        db = _tables(os.getpid())
        try:
            db.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(words))
            for number, stem in db.execute("SELECT doc, term FROM stems ORDER BY doc, offset"):
                stems[number].append(stem)
        finally:
            db.rollback()
    return stems
