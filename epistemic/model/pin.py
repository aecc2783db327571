"""The record in `upstream/NAME/pin.json`: where a pinned ARA came from, and which revision it is."""

import json
import re
from typing import Any, NamedTuple

_VERSION = 1
# What git leaves where two branches changed the same lines. The first group is our side.
_GIT_CONFLICT = re.compile(rb"^<{7}[^\n]*\n(.*?)^[=|]{7}.*?^>{7}[^\n]*\n", re.MULTILINE | re.DOTALL)


class Rewording(NamedTuple):
    """A change to a premise that one of our entries has not taken into account yet."""

    premise: str
    """Its id in the pinned ARA."""
    changed: str
    """Such as `reworded` or `narrowed`."""
    wording: str
    """A hash of the premise's new words."""
    dependent: str
    dependent_hash: str
    """A hash of what our entry said at the time."""


class Pin(NamedTuple):
    source: str = ""
    """A path, a git URL, or a store. It never holds a password."""
    ref: str = ""
    subfolder: str = ""
    name_in_store: str = ""
    revision: str = ""
    """The git commit, or else a hash of the files."""
    read_at: str = ""
    id: str = ""
    """Made up by `use`, and kept in copies. By it an ARA knows itself among the pins of its source."""
    same_as: str = ""
    """Set where no files are kept, since they are here already: `.` is the ARA itself, `lab/base` a pin."""
    rewordings: tuple[Rewording, ...] = ()

    @property
    def origin(self) -> tuple[str, str, str]:
        """The same for every revision of one ARA."""
        return self.source.rstrip("/").removesuffix(".git"), self.subfolder, self.name_in_store

    def moved_under(self, names: tuple[str, ...]) -> "Pin":
        """The same record, for an ARA that pins this one's owner under these names."""
        if not (self.same_as and names):
            return self
        return self._replace(same_as="/".join(names if self.same_as == "." else (*names, self.same_as)))

    def to_bytes(self) -> bytes:
        record = self._asdict() | {"rewordings": [item._asdict() for item in self.rewordings]}
        given = {name: value for name, value in record.items() if value}
        return f"{json.dumps({'version': _VERSION} | given, indent=2, ensure_ascii=False)}\n".encode()


def read_pin(data: bytes) -> Pin | None:
    """None if these bytes are no record that this release can read."""
    try:
        record = json.loads(data)
        if record["version"] != _VERSION:
            return None
        rewordings = tuple(
            Rewording(*_texts(item, Rewording._fields)) for item in record.get("rewordings", ())
        )
        return Pin(*_texts(record, Pin._fields[:-1]))._replace(rewordings=rewordings)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def read_pin_despite_conflicts(data: bytes) -> Pin | None:
    """Takes our side of each conflict that git left in the record."""
    return read_pin(_GIT_CONFLICT.sub(rb"\1", data))


def _texts(record: Any, names: tuple[str, ...]) -> list[Any]:
    """Raises AttributeError for a value that is not text, and ValueError for text that is not Unicode."""
    return [record.get(name, "").encode().decode() for name in names]
