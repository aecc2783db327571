"""A changeset: what an operation asks to have done to the files. Nothing in it deletes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry


class AddEntry(NamedTuple):
    """After the last entry of `entry.file`, or as the last child of the node `under`."""

    entry: Entry
    under: Entry | None = None
    builds_on: Sequence[str] = ()
    """Those of a node's premises that are written under `builds_on`."""
    keys: Mapping[str, str] = {}
    """The YAML key for a field, where the neighbouring entries do not decide it."""


class SetFields(NamedTuple):
    """`title` and `body` count as fields; None removes one."""

    entry: Entry
    fields: dict[str, Any]


class AddToLog(NamedTuple):
    """An item for a YAML file that is one list, under `root` if the file is new."""

    path: str
    root: str
    item: dict[str, Any]


class ExtendRecord(NamedTuple):
    """New values for the head of a day's record, and new items for its lists."""

    path: str
    head: dict[str, Any]
    lists: dict[str, list[Any]]


class PutBytes(NamedTuple):
    path: str
    data: bytes


Edit: TypeAlias = AddEntry | SetFields | AddToLog | ExtendRecord | PutBytes


@dataclass
class Changeset:
    id: str
    """The entry that was made, or else the one concerned."""
    edits: list[Edit] = field(default_factory=list)
    notes: list[tuple[str, Any]] = field(default_factory=list)
    """Items for the day's record, each with the list that it belongs in."""
    warnings: list[Diagnostic] = field(default_factory=list)
