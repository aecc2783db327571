"""The schema. Every table is keyed by ARA first, so that a sharded database can spread them."""

from typing import Any

from sqlalchemy import BigInteger, Column, Index, LargeBinary, MetaData, String, Text, text
from sqlmodel import Field, SQLModel

from epistemic.model.fields import TEXT_COLUMNS

# PostgreSQL would otherwise sort by locale, and SQLite sorts by code point.
_BINARY_TEXT: Any = Text().with_variant(Text(collation="C"), "postgresql")
_CLUSTERED = {"sqlite_with_rowid": False}


def _name(*, key: bool = False) -> Any:
    return Field(sa_type=_BINARY_TEXT, primary_key=key)


def _serial(*, key: bool = False) -> Any:
    return Field(sa_type=BigInteger, primary_key=key)


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


class TableRow(SQLModel):
    metadata = MetaData()  # the default one is shared with the application that imports us


class AraRow(TableRow, table=True):
    __tablename__ = "ara"

    name: str = _name(key=True)
    """For a pinned ARA, the key `OWNER/upstream/NAME`. Its rows are derived from the owner's files."""
    next_serial: int = _serial()
    """Each ARA counts in a range of its own, so a serial is unique in the store."""


class FileRow(TableRow, table=True):
    __tablename__ = "file"
    __table_args__ = (_CLUSTERED,)

    ara: str = _name(key=True)
    path: str = _name(key=True)
    mode: str
    digest: str | None
    """SHA-256 of its bytes, unless the store has changed it since it was read."""
    stamp: str | None
    """In a cache, the size and times of the file that this mirrors."""


class ChunkRow(TableRow, table=True):
    """A file is its chunks, in order of position.

    A write that changes a chunk's length notes the change as `drift` and renumbers nothing: a true
    line is the stored one plus the drift of the chunks before it.
    """

    __tablename__ = "chunk"
    __table_args__ = (_partial("chunk_drifted", "ara", "file", "position", "drift", where="drift <> 0"),)

    ara: str = _name(key=True)
    file: str = _name(key=True)
    position: int = Field(primary_key=True)
    line: int
    lines: int
    drift: int
    data: bytes = Field(sa_type=LargeBinary)


class EntryRow(TableRow, table=True):
    """It also has a column for each field in `TEXT_COLUMNS`."""

    __tablename__ = "entry"
    __table_args__ = (
        Index("entry_by_key", "ara", "key"),
        Index("entry_by_place", "ara", "file", "position"),
        Index("entry_by_kind", "ara", "kind", "status"),
        _partial("entry_by_time", "ara", "latest", where="latest IS NOT NULL"),
        _partial("entry_acknowledging", "ara", "serial", where="""extra LIKE '%"acknowledged":%'"""),
        _partial("entry_of_slice", "ara", where="key = 'left-out'"),  # finds the slices among many ARAs
    )

    ara: str = _name(key=True)
    serial: int = _serial(key=True)
    id: str = _name()
    key: str = _name()
    """The id without case or padding, in natural order."""
    duplicate: bool
    kind: str
    file: str = _name()
    position: int
    line: int
    status: str | None
    title: str
    extra: str | None
    """A JSON object: the fields that have no column, and those that say more than their column does."""
    body: str | None
    comments: str | None
    """A JSON array."""
    latest: str | None = _name()
    """The latest time that it records, as `model.times.latest_time` gives it."""


for _column in TEXT_COLUMNS:
    TableRow.metadata.tables["entry"].append_column(Column(_column, String))


class TagRow(TableRow, table=True):
    __tablename__ = "tag"
    __table_args__ = (Index("tag_by_name", "ara", "tag"), _CLUSTERED)

    ara: str = _name(key=True)
    serial: int = _serial(key=True)
    tag: str = _name(key=True)


class ReferenceRow(TableRow, table=True):
    """A link as the entry `owner` states it. An end that is null is the owner."""

    __tablename__ = "reference"
    __table_args__ = (
        Index("reference_by_target", "ara", "target_key"),
        _partial("reference_by_source", "ara", "source_key", where="source_key IS NOT NULL"),
        _partial("reference_from_ara", "ara", "other_ara", where="other_ara IS NOT NULL"),
        _partial("reference_into_ara", "other_ara", "other_key", where="other_ara IS NOT NULL"),
        _CLUSTERED,
    )

    ara: str = _name(key=True)
    owner: int = _serial(key=True)
    number: int = Field(primary_key=True)
    type: str
    source: str | None
    source_key: str | None = _name()
    target: str | None
    target_key: str | None = _name()
    line_offset: int
    required: bool
    other_ara: str | None = _name()
    """For a reference such as `lab:C05`, the ARA that it names, which may not be in the store yet."""
    other_key: str | None = _name()


class LinkRow(TableRow, table=True):
    """What a reference names: no row if it dangles, several if its id is a duplicate.

    `ara` is that of the entry that states it. The other end may be in another ARA.
    """

    __tablename__ = "link"
    __table_args__ = (
        # A serial implies its ARA, and an index that leads with an integer is searched twice as fast.
        Index("link_by_target", "target", "type", "source", "target_id", "ara"),
        Index("link_by_source", "source", "type", "target", "source_id", "ara"),
        _CLUSTERED,
    )

    ara: str = _name(key=True)
    owner: int = _serial(key=True)
    number: int = Field(primary_key=True)
    source: int = _serial(key=True)
    target: int = _serial(key=True)
    type: str
    source_id: str
    target_id: str


class DiagnosticRow(TableRow, table=True):
    """What could not be read in a chunk."""

    __tablename__ = "diagnostic"
    __table_args__ = (_CLUSTERED,)

    ara: str = _name(key=True)
    file: str = _name(key=True)
    position: int = Field(primary_key=True)
    number: int = Field(primary_key=True)
    line_offset: int
    code: str
    message: str
    hint: str | None


class SharedFileRow(TableRow, table=True):
    """A file as the store last shared it with a folder: the base of their next sync."""

    __tablename__ = "shared_file"
    __table_args__ = (_CLUSTERED,)

    ara: str = _name(key=True)
    partner: str = _name(key=True)
    """A hash of the folder's machine and path. Empty for the version last shared with any folder."""
    path: str = _name(key=True)
    mode: str
    digest: str = _name()


class SharedTextRow(TableRow, table=True):
    """The bytes of a shared file, compressed, and once for all the folders that have them."""

    __tablename__ = "shared_text"

    ara: str = _name(key=True)
    digest: str = _name(key=True)
    data: bytes = Field(sa_type=LargeBinary)


class SyncHashesRow(TableRow, table=True):
    """Hashes of the field values merged from each sync peer. The peer "" holds values since overwritten."""

    __tablename__ = "memory"

    ara: str = _name(key=True)
    partner: str = _name(key=True)
    marks: bytes = Field(sa_type=LargeBinary)
