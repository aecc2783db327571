"""The record in `upstream/NAME/pin.json`: where a pinned ARA came from, and which revision it is."""

import json
import re
from typing import Any, NamedTuple

from epistemic.model.diagnostics import EpistemicError

_VERSION = 1
_SURROGATE = re.compile("[\ud800-\udfff]")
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


def parse_pin(data: bytes) -> Pin:
    """Refuses, with the cause, bytes that are no record that this release can read."""
    try:
        record = json.loads(data)
    except json.JSONDecodeError as error:
        raise _invalid(f"this is not valid JSON: {error.msg}.", error.lineno) from None
    except (ValueError, RecursionError):
        raise _invalid("this is not JSON text.") from None
    if not isinstance(record, dict) or type(version := record.get("version")) is not int:
        raise _invalid(f'this needs `"version": {_VERSION}`.')
    if version != _VERSION:
        hint = "A newer release of epistemic may have written it. If so, install that."
        raise EpistemicError("invalid-pin", f"this release can't read version {version}.", hint, line=1)
    items = record.get("rewordings", [])
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise _invalid("`rewordings` must be a list of objects.")
    # One that lacked a key would match no entry, and its warning would vanish.
    rewordings = tuple(Rewording(*(_text(item, name, None) for name in Rewording._fields)) for item in items)
    texts: list[Any] = [_text(record, name, "") for name in Pin._fields[:-1]]
    return Pin(*texts)._replace(rewordings=rewordings)


def read_pin(data: bytes) -> Pin | None:
    """None if these bytes are no record that this release can read."""
    try:
        return parse_pin(data)
    except EpistemicError:
        return None


def without_conflicts(data: bytes) -> bytes:
    """Takes our side of each conflict that git left in the record."""
    return _GIT_CONFLICT.sub(rb"\1", data)


def _text(record: dict[str, Any], name: str, default: str | None) -> str:
    value = record.get(name, default)
    if not isinstance(value, str) or _SURROGATE.search(value):
        raise _invalid(f"`{name}` must be given as text.")
    return value


def _invalid(message: str, line: int = 1) -> EpistemicError:
    return EpistemicError("invalid-pin", message, line=line)
