"""What `use` and `update` give back."""

from typing import NamedTuple


class Change(NamedTuple):
    """One field of one upstream entry. The field `entry` with no `after` means that the entry vanished."""

    id: str
    """Such as `lab:C05`."""
    field: str
    before: str | None
    after: str | None


class News(NamedTuple):
    """What happened to one upstream entry, and which of our entries rest on it."""

    id: str
    title: str
    event: str
    """Such as `is refuted`, `was narrowed` or `has vanished`."""
    reason: str
    """In their words. Empty if they recorded none."""
    affected: list[str]
    reworded_fields: list[str]


class PinMove(NamedTuple):
    name: str
    before: str | None
    """The revision that was pinned, if one was."""
    revision: str
    has_moved: bool


class UpdateReport(NamedTuple):
    pins: list[PinMove]
    changed: list[Change]
    news: list[News]
    affected: list[str]
    """The ids of our beliefs that rest on something that fell, vanished or was reworded."""

    def to_json(self) -> dict[str, object]:
        return {
            "changed": [change._asdict() for change in self.changed],
            "affected": self.affected,
            "news": [item._asdict() for item in self.news],
            "pins": [pin._asdict() for pin in self.pins],
        }
