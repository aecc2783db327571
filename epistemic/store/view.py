"""Reading a store: one snapshot of one or more of its ARAs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import FAULTS, Diagnostic, EpistemicError
from epistemic.model.fields import TEXT_COLUMNS
from epistemic.model.ids import index_key
from epistemic.model.vocabulary import LinkType
from epistemic.store.database import Bind, Bindings, Database
from epistemic.store.text_index import terms_of

if TYPE_CHECKING:
    from epistemic.model.entities import Entry

SERIALS_PER_ARA = 2**36
FILE_ORDER = "e.ara, e.file, e.position, e.line, e.serial"
_TITLE = re.compile(r"""^(?:title:|#) +["']?([^\s>|"'].{0,300}?)["']?\s*$""", re.MULTILINE)


class Head(NamedTuple):
    """What identifies an entry."""

    serial: int
    ara: str
    id: str
    kind: str
    title: str
    status: str | None
    type: str | None
    file: str
    line: int
    duplicate: bool


class Link(NamedTuple):
    type: str
    source: int
    target: int
    file: str
    """With `line`, where it is stated."""
    line: int


def drift_before(alias: str) -> str:
    """SQL for the lines that a file has gained above a row since that row was stored."""
    return (
        f"(SELECT coalesce(sum(d.drift), 0) FROM chunk AS d WHERE d.ara = {alias}.ara"
        f" AND d.file = {alias}.file AND d.position < {alias}.position AND d.drift <> 0)"
    )


class View:
    """Valid within the transaction that made it. In its SQL, an entry is always `e`."""

    def __init__(
        self, db: Database, aras: Sequence[str], folder: str | None = None, root: str | None = None
    ) -> None:
        self.db = db
        self.aras = list(aras)
        self.folder = folder
        """The ARA's folder, if this is its cache."""
        self.root = root
        """Where the user says that paths outside the ARA start from."""

    def only_ara(self) -> str:
        if len(self.aras) != 1:
            hint = f"Pick one with --name: {', '.join(self.aras)}." if self.aras else "Import one first."
            raise EpistemicError("which-ara", f"this store holds {len(self.aras)} ARAs.", hint)
        return self.aras[0]

    def name_of(self, head: Head) -> str:
        """What a query must call it."""
        return f"{head.ara}:{head.id}" if len(self.aras) > 1 else head.id

    def scope(self, alias: str, bind: Bind) -> str:
        """SQL that keeps a table's rows to the ARAs in view."""
        return f"{alias}.ara IN ({', '.join(map(bind, self.aras or ['']))})"

    def line(self, alias: str = "e") -> str:
        """SQL for the true line of an entry or chunk."""
        return f"({alias}.line + {drift_before(alias)})" if self._drifted else f"{alias}.line"

    @cached_property
    def _drifted(self) -> bool:
        bind = Bindings()
        sql = f"SELECT 1 FROM chunk AS d WHERE {self.scope('d', bind)} AND d.drift <> 0 LIMIT 1"
        return bool(self.db.value(sql, bind))

    @property
    def head_columns(self) -> str:
        return f"e.serial, e.ara, e.id, e.kind, e.title, e.status, e.type, e.file, {self.line()}, e.duplicate"

    def select(
        self, columns: str, condition: str = "TRUE", bind: Bindings | None = None, rest: str = ""
    ) -> list[Any]:
        """Rows of the entries in view."""
        bind = Bindings() if bind is None else bind
        return self.db.rows(
            f"SELECT {columns} FROM entry AS e WHERE {self.scope('e', bind)} AND {condition} {rest}", bind
        )

    def heads_where(self, condition: str, bind: Bindings) -> list[Head]:
        """In the files' order. They are sorted here, so that the condition alone picks the index."""
        rows = self.select(f"{self.head_columns}, e.position", condition, bind)
        rows.sort(key=lambda row: (row[1], row[7], row[10], row[8], row[0]))
        return [Head(*row[:-1]) for row in rows]

    def heads(self, serials: Iterable[int]) -> list[Head]:
        bind, serials = Bindings(), list(serials)
        return self.heads_where(self.db.among("e.serial", serials, bind), bind) if serials else []

    def find(self, id: str) -> list[Head]:
        """The entries with this id or, if none has it, with an id that differs only in case or padding."""
        bind = Bindings()
        alike = self.heads_where(f"e.key = {bind(index_key(id))}", bind)
        if "/" in id or "#" in id:
            return [head for head in alike if head.id.casefold().endswith(id.casefold())]
        alike = [head for head in alike if head.kind != "section"]
        for spelt in (str, str.casefold):
            exact = {head.ara for head in alike if spelt(head.id) == spelt(id)}
            alike = [head for head in alike if head.ara not in exact or spelt(head.id) == spelt(id)]
        return alike

    def entries(self, serials: Sequence[int]) -> list["Entry"]:
        """Typed and whole, in the order given."""
        if not serials:
            return []
        from epistemic.store.rows import READ_COLUMNS, entry_from

        bind = Bindings()
        references = defaultdict(list)
        for owner, *reference in self.db.rows(
            "SELECT owner, type, target, line_offset, source, required FROM reference AS r"
            f" WHERE {self.scope('r', bind)} AND {self.db.among('owner', serials, bind)}"
            " ORDER BY owner, number",
            bind,
        ):
            references[owner].append(reference)
        bind = Bindings()
        columns = ", ".join(f"e.{name}" for name in READ_COLUMNS)
        rows = self.select(
            f"e.serial, {self.line()}, {columns}", self.db.among("e.serial", serials, bind), bind
        )
        by_serial = {serial: entry_from(row, line, references[serial]) for serial, line, *row in rows}
        return [by_serial[serial] for serial in serials]

    def entries_where(self, condition: str = "TRUE", bind: Bindings | None = None) -> list["Entry"]:
        return self.entries([head.serial for head in self.heads_where(condition, bind or Bindings())])

    def links(
        self,
        types: Iterable[str] = LinkType,
        *,
        sources: Iterable[int] | None = None,
        targets: Iterable[int] | None = None,
    ) -> list[Link]:
        """In the order in which they are stated."""
        bind = Bindings()
        conditions = [self.scope("l", bind), f"l.type IN ({', '.join(bind(str(link)) for link in types)})"]
        for end, serials in (("l.source", sources), ("l.target", targets)):
            if serials is not None:
                conditions.append(self.db.among(end, serials, bind))
        rows = self.db.rows(
            f"SELECT e.ara, l.type, l.source, l.target, e.file, {self.line()} + r.line_offset, l.number"
            f" FROM link AS l CROSS JOIN reference AS r CROSS JOIN entry AS e"
            f" WHERE {' AND '.join(conditions)} AND r.ara = l.ara AND r.owner = l.owner"
            " AND r.number = l.number AND e.ara = l.ara AND e.serial = l.owner",
            bind,
        )
        rows.sort(key=lambda row: (row[0], *row[4:]))
        return [Link(*row[1:-1]) for row in rows]

    def search(self, text: str, bind: Bind, *, every: bool = True) -> str | None:
        """A query for (serial, rank) over the whole store, best lowest; None if the text is blank."""
        phrases, substrings = terms_of(text)
        if not phrases and not substrings:
            return None
        return self.db.matching(phrases, substrings if every or not phrases else [], bind, every=every)

    def diagnostics(self) -> list[Diagnostic]:
        """What could not be read."""
        bind = Bindings()
        rows = self.db.rows(
            f"SELECT g.code, g.message, g.file, {self.line('c')} + g.line_offset, g.hint, g.ara"
            f" FROM diagnostic AS g CROSS JOIN chunk AS c WHERE {self.scope('g', bind)}"
            " AND c.ara = g.ara AND c.file = g.file AND c.position = g.position",
            bind,
        )
        rows.sort(key=lambda row: (row[5], row[2], row[3], row[0]))
        return [
            Diagnostic(code, text, file, line, hint=hint, ara=ara)
            for code, text, file, line, hint, ara in rows
        ]

    def duplicates(self, among: Iterable[int] | None = None) -> list[Diagnostic]:
        """A warning at each later entry that takes an id again; with `among`, for those entries' ids."""
        bind = Bindings()
        keys = "TRUE"
        if among is not None:
            keys = self.db.among("e.key", {index_key(head.id) for head in self.heads(among)}, bind)
        first: dict[tuple[str, str, str], Head] = {}
        found = []
        for head in self.heads_where(f"e.duplicate AND {keys}", bind):
            earlier = first.setdefault((head.ara, head.kind, head.id), head)
            if earlier is not head:
                message = f"{head.id} is also the id of the {head.kind} at {earlier.file}:{earlier.line}."
                hint = "Both are kept; give one a new id."
                found.append(
                    Diagnostic("duplicate-id", message, head.file, head.line, hint=hint, ara=head.ara)
                )
        return found

    # Files, of the only ARA in view

    def paths(self) -> dict[str, Mode]:
        rows = self.db.rows("SELECT path, mode FROM file WHERE ara = ? ORDER BY path", (self.only_ara(),))
        return {path: Mode(mode) for path, mode in rows}

    def mode_of(self, path: str) -> Mode | None:
        mode = self.db.value("SELECT mode FROM file WHERE ara = ? AND path = ?", (self.only_ara(), path))
        return Mode(mode) if mode else None

    def paths_from(self, prefix: str) -> list[str]:
        bounds = (self.only_ara(), prefix, prefix + chr(0x10FFFF))
        return self.db.column("SELECT path FROM file WHERE ara = ? AND path >= ? AND path < ?", bounds)

    def chunk(self, path: str, position: int) -> tuple[bytes, int]:
        """Its bytes and its first line."""
        sql = f"SELECT data, {self.line('c')} FROM chunk AS c WHERE ara = ? AND file = ? AND position = ?"
        data, line = self.db.rows(sql, (self.only_ara(), path, position))[0]
        return data, line

    def fault_in(self, path: str) -> Diagnostic | None:
        """The first reason, if any, that this file did not parse."""
        codes = self.db.column(
            "SELECT code FROM diagnostic WHERE ara = ? AND file = ?", (self.only_ara(), path)
        )
        if not set(codes) & set(FAULTS):
            return None
        return next(found for found in self.diagnostics() if found.file == path and found.code in FAULTS)

    def file(self, path: str) -> File | None:
        place, mode = (self.only_ara(), path), self.mode_of(path)
        chunks = self.db.column("SELECT data FROM chunk WHERE ara = ? AND file = ? ORDER BY position", place)
        return File(path, b"".join(chunks), mode) if mode else None

    def files(self) -> Iterator[File]:
        return filter(None, map(self.file, self.paths()))

    def title(self) -> str | None:
        """As PAPER.md gives it, in its front matter or its first heading."""
        paper = self.file("PAPER.md")
        found = _TITLE.search(paper.data.decode("utf-8-sig", errors="replace")) if paper else None
        return found[1] if found else None

    # What is there to ask about

    def kinds(self) -> list[str]:
        return self.values_of("kind")

    def values_of(self, name: str) -> list[str]:
        """The values in use for `tags`, or for a column of entries."""
        if name == "tags":
            bind = Bindings()
            return sorted(
                self.db.column(f"SELECT DISTINCT tag FROM tag AS t WHERE {self.scope('t', bind)}", bind)
            )
        if name not in ("kind", "status", *TEXT_COLUMNS):
            raise ValueError(f"{name} is not a column")
        return sorted(row[0] for row in self.select(f"DISTINCT e.{name}", f"e.{name} IS NOT NULL"))

    def extra_names(self) -> list[str]:
        """The fields in use that have no column."""
        bind = Bindings()
        members = self.db.json_names("e.extra")
        sql = f"SELECT DISTINCT member.key FROM entry AS e CROSS JOIN {members} WHERE {self.scope('e', bind)}"
        return sorted(self.db.column(sql, bind))

    def field_names(self) -> list[str]:
        own = (
            "id",
            "kind",
            "title",
            "status",
            "status_text",
            "file",
            "line",
            "ara",
            "tags",
            "body",
            "comments",
        )
        return list(dict.fromkeys((*own, *TEXT_COLUMNS, *self.extra_names())))

    def titles(self, prefix: str, limit: int) -> list[tuple[str, str, str]]:
        """The (id, kind, title) of entries whose ids start like this, claims first."""
        bind = Bindings()
        letters = "".join(takewhile(str.isalpha, prefix.casefold()))
        condition = (
            f"e.key >= {bind(letters)} AND e.key < {bind(letters + chr(0x10FFFF))}"
            f" AND e.kind NOT IN ('section', 'revision', 'evidence')"
            f" AND lower(substr(e.id, 1, {bind(len(prefix))})) = {bind(prefix.lower())}"
        )
        order = f"ORDER BY e.kind <> 'claim', e.key LIMIT {bind(limit)}"
        return [tuple(row) for row in self.select("e.id, e.kind, e.title", condition, bind, order)]
