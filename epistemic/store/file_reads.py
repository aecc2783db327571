"""Reads an ARA's files, their chunks, and what could not be parsed in them. Most need one ARA in view."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import FAULTS, Diagnostic
from epistemic.store.database import LAST_CHARACTER, Bindings
from epistemic.store.snapshot import Snapshot

_COMMITS = {"sqlite": "PRAGMA data_version", "postgresql": "SELECT CAST(pg_current_snapshot() AS text)"}
_TITLE = re.compile(r"""^(?:title:|#) +["']?([^\s>|"'].{0,300}?)["']?\s*$""", re.MULTILINE)


class FileState(NamedTuple):
    digest: str | None
    stamp: str | None


class FileStatus(NamedTuple):
    mode: Mode | None
    """None if there is no such file."""
    codes: frozenset[str]
    """The codes of its diagnostics."""


class FileReads(Snapshot):
    def diagnostics(self) -> list[Diagnostic]:
        """What could not be read."""
        rows = self.rare_rows(
            f"SELECT g.ara, g.file, {self.line('c')} + g.line_offset, g.code, g.message, g.hint"
            " FROM diagnostic AS g CROSS JOIN chunk AS c"
            " WHERE c.ara = g.ara AND c.file = g.file AND c.position = g.position",
            "g",
        )
        rows.sort(key=lambda row: row[:4])
        return [
            Diagnostic(code, text, file, line, hint=hint, ara=ara)
            for ara, file, line, code, text, hint in rows
        ]

    def paths(self) -> dict[str, Mode]:
        rows = self.db.rows("SELECT path, mode FROM file WHERE ara = ? ORDER BY path", (self.only_ara(),))
        return {path: Mode(mode) for path, mode in rows}

    def file_size(self, path: str) -> int:
        sql = "SELECT sum(length(data)) FROM chunk WHERE ara = ? AND file = ?"
        return int(self.db.value(sql, (self.only_ara(), path)) or 0)

    def file_sizes(self) -> dict[str, int]:
        sql = "SELECT file, sum(length(data)) FROM chunk WHERE ara = ? GROUP BY file"
        return {path: int(size) for path, size in self.db.rows(sql, (self.only_ara(),))}

    def status_of(self, path: str) -> FileStatus:
        codes = "LEFT JOIN diagnostic AS g ON g.ara = f.ara AND g.file = f.path"
        sql = f"SELECT DISTINCT f.mode, g.code FROM file AS f {codes} WHERE f.ara = ? AND f.path = ?"
        rows = self.db.rows(sql, (self.only_ara(), path))
        return FileStatus(Mode(rows[0][0]) if rows else None, frozenset(code for _, code in rows if code))

    def mode_of(self, path: str) -> Mode | None:
        return self.status_of(path).mode

    def digest_of(self, path: str) -> str | None:
        sql = "SELECT digest FROM file WHERE ara = ? AND path = ?"
        return next(iter(self.db.column(sql, (self.only_ara(), path))), None)

    def file_states(self) -> dict[str, FileState]:
        rows = self.db.rows("SELECT path, digest, stamp FROM file WHERE ara = ?", (self.only_ara(),))
        return {path: FileState(digest, stamp) for path, digest, stamp in rows}

    def parsed_paths(self) -> set[str]:
        """The files that gave an entry or a diagnostic."""
        has_row = "EXISTS (SELECT 1 FROM {} AS r WHERE r.ara = f.ara AND r.file = f.path)"
        condition = f"{has_row.format('entry')} OR {has_row.format('diagnostic')}"
        sql = f"SELECT f.path FROM file AS f WHERE f.ara = ? AND ({condition})"
        return set(self.db.column(sql, (self.only_ara(),)))

    def aras_with_unstamped_gitignore(self) -> list[str]:
        bind = Bindings()
        return self.db.column(
            f"SELECT DISTINCT f.ara FROM file AS f WHERE {self.scope('f', bind)} AND f.stamp IS NULL"
            f" AND (f.path = '.gitignore' OR f.path LIKE {bind('%/.gitignore')})",
            bind,
        )

    def change_marker(self) -> object:
        """A value that differs whenever the ARAs in view may have changed."""
        db, bind = self.db, Bindings()
        files = f"SELECT path, digest FROM file AS f WHERE {self.scope('f', bind)} ORDER BY ara, path"
        aras = db.rows("SELECT name, next_serial FROM ara ORDER BY name")
        return db.value(_COMMITS[db.driver.partition("+")[0]]), aras, db.rows(files, bind)

    def paths_from(self, prefix: str) -> list[str]:
        bounds = (self.only_ara(), prefix, prefix + LAST_CHARACTER)
        return self.db.column("SELECT path FROM file WHERE ara = ? AND path >= ? AND path < ?", bounds)

    def chunk(self, path: str, position: int) -> tuple[bytes, int]:
        """Its bytes and its first line."""
        sql = f"SELECT data, {self.line('c')} FROM chunk AS c WHERE ara = ? AND file = ? AND position = ?"
        data, line = self.db.rows(sql, (self.only_ara(), path, position))[0]
        return data, line

    def chunks(self, path: str, first: int = 0, last: int = 2**31 - 1) -> list[tuple[int, bytes]]:
        """The position and bytes of each, in order."""
        sql = "SELECT position, data FROM chunk WHERE ara = ? AND file = ? AND position BETWEEN ? AND ?"
        return self.db.rows(f"{sql} ORDER BY position", (self.only_ara(), path, first, last))

    def chunk_at(self, path: str, line: int) -> tuple[int, int]:
        """The position and first line of the chunk that holds a line, by bisection: lines have no index."""

        def nearest(start: int, order: str = "ASC") -> list[Any]:
            sql = f"SELECT c.position, {self.line('c')} FROM chunk AS c WHERE c.ara = ? AND c.file = ?"
            rest = f"AND c.position >= ? ORDER BY c.position {order} LIMIT 1"
            return self.db.rows(f"{sql} {rest}", (self.only_ara(), path, start))

        if not (ends := nearest(0) + nearest(0, "DESC")):
            return 0, 1
        (low, first), (high, _) = ends
        while low < high:
            middle = (low + high + 1) // 2
            position, start = nearest(middle)[0]
            if start <= line:
                low, first = position, start
            else:
                high = middle - 1
        return low, first

    def fault_in(self, path: str) -> Diagnostic | None:
        """The first reason, if any, that this file did not parse."""
        if self.status_of(path).codes.isdisjoint(FAULTS):
            return None
        return next(found for found in self.diagnostics() if found.file == path and found.code in FAULTS)

    def file(self, path: str) -> File | None:
        mode = self.mode_of(path)
        return File(path, b"".join(data for _, data in self.chunks(path)), mode) if mode else None

    def files(self) -> Iterator[File]:
        return filter(None, map(self.file, self.paths()))

    def title_or_name(self) -> str:
        return self.title() or self.only_ara()

    def title(self) -> str | None:
        """As PAPER.md gives it, in its front matter or its first heading."""
        paper = self.file("PAPER.md")
        found = _TITLE.search(paper.data.decode("utf-8-sig", errors="replace")) if paper else None
        return found[1] if found else None
