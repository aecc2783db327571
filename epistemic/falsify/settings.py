"""The settings of one validation."""

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from epistemic.falsify.checks import ChecksSource
from epistemic.importers.evidence.number_formats import Mark

Progress: TypeAlias = Callable[[str, int, int], None]


class Settings(NamedTuple):
    """Those without a word here are the options of `epistemic validate`."""

    checks: ChecksSource | None = None
    only: str | Iterable[str] | None = None
    decimal: Mark | None = None
    record: bool = False
    accept: str | None = None
    dry_run: bool = False
    within: str | os.PathLike[str] | None = None
    """Paths start from this folder, and no file outside it is read."""
    all_columns: bool = False
    strict: bool = False
    as_person: bool = True
    """False if an agent asks, and may not write in a person's name."""
    repeated_rows_count_once: bool = False
    """A row that a later file repeats is left out of the earlier one, as when a table was saved again."""
    progress: Progress | None = None
    produced_by: str | None = None
    """The node whose command wrote the evidence. Recorded verdicts depend on it."""
    plots: bool = False
    """Each verdict that is a result gets its `plots`."""

    @property
    def folder(self) -> str | None:
        """The real path of `within`."""
        return None if self.within is None else os.path.realpath(self.within)


DEFAULTS = Settings()
