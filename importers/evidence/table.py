"""What every format of evidence offers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from unicodedata import normalize

from epistemic.importers.evidence.cell_types import TypedColumn
from epistemic.importers.evidence.duckdb_connection import Database
from epistemic.model.diagnostics import Diagnostic, EpistemicError, Severity

SAMPLE_ROWS = 500
MAX_DOCUMENT_BYTES = 256 << 20  # for the formats that are read whole
MAX_LINE_BYTES = 16 << 20


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """What two spellings of one column's name share."""
    return " ".join(normalize("NFKC", name).replace("−", "-").casefold().split())


class Table(ABC):
    """Rows under named columns. A row is known by its position, from 0."""

    suffix: str
    """The usual one of its format."""

    def __init__(self, database: Database, file: str, path: str) -> None:
        self.database = database
        self.file = file
        """Its file's name as the user knows it."""
        self.path = path
        self.columns: list[str] = []
        self.textual: set[str] = set()
        """The columns that the format itself marks as text, though they may hold only digits."""
        self.nested: set[str] = set()
        """The columns that hold lists or objects."""
        self.diagnostics: dict[Diagnostic, None] = {}
        self.columns_no_clause_names: set[str] = set()
        """The columns that are read though no clause names them, and so call for no remarks."""
        self._by_key: dict[str, list[str]] = {}
        self._indexed = 0

    @abstractmethod
    def cells(self, readings: Sequence[TypedColumn]) -> str:
        """SQL for all rows in order, with the text of each reading as `c0`, `c1`, …."""

    @abstractmethod
    def lines(self, rows: Collection[int]) -> dict[int, int]:
        """The line of the file on which each of these rows starts."""

    @abstractmethod
    def first_values(self, column: str) -> list[str]:
        """The column's values in the first rows."""

    def sample(self, column: str) -> list[str]:
        """The column's first values, however far down they are."""
        return self.first_values(column)

    def example_values(self, column: str) -> list[str]:
        """A few different values, to show what the column holds."""
        return list(dict.fromkeys(self.first_values(column)))[:6]

    def find_late_columns(self, names: Iterable[str]) -> None:  # noqa: B027
        """Finds the columns that first appear late, in a format that has no header."""

    def fault(self, complaint: str) -> EpistemicError:
        """Why DuckDB could not read it."""
        return self.refusal("unreadable-evidence", complaint.partition("\n")[0].replace(self.path, self.file))

    def spellings(self, name: str) -> list[str]:
        for column in self.columns[self._indexed :]:
            self._by_key.setdefault(column_key(column), []).append(column)
        self._indexed = len(self.columns)
        return self._by_key.get(column_key(name), [])

    def column(self, name: str) -> str:
        """The one column of this name. Letter case counts only where it tells two apart."""
        found = self.spellings(name)
        if len(found) == 1:
            return found[0]
        if found.count(name) == 1:
            self.warn("similar-columns", f"{' and '.join(found)} are different columns; {name} is used.")
            return name
        message = f"{name} could be any of the columns {', '.join(found)}."
        raise self.refusal("ambiguous-column", message, "Give each column its own name.")

    def warn(self, code: str, message: str, line: int | None = None, severity: Severity = "warning") -> None:
        self.diagnostics[Diagnostic(code, message, self.file, line, severity)] = None

    def refusal(
        self, code: str, message: str, hint: str | None = None, line: int | None = None
    ) -> EpistemicError:
        return EpistemicError(code, message, hint, file=self.file, line=line)


def cut_off(file: str, line: int, how: str = "") -> EpistemicError:
    hint = "If the run is over, mend or remove that line."
    return EpistemicError("cut-off", f"the last line is cut off{how}.", hint, file=file, line=line)


def not_utf8(file: str, path: str) -> EpistemicError:
    """The refusal of a file that failed to decode, with the line at fault."""
    with open(path, encoding="utf-8", errors="replace") as lines:
        line = next((number for number, text in enumerate(lines, 1) if "\ufffd" in text), None)
    return EpistemicError("not-utf8", "this is not UTF-8 text.", "Save it as UTF-8.", file=file, line=line)


def read_document(file: str, path: str) -> str:
    with open(path, encoding="utf-8-sig") as document:
        text = document.read(MAX_DOCUMENT_BYTES + 1)
    if len(text) > MAX_DOCUMENT_BYTES:
        message = f"this format is read whole, up to {MAX_DOCUMENT_BYTES >> 20} MB."
        raise EpistemicError("too-large", message, "Use JSON Lines, CSV or Parquet.", file=file)
    return text
