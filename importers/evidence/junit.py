"""Reads a JUnit XML report, with a row for each test."""

from typing import Any
from xml.parsers import expat

from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.json_records import JsonTable, table_of_records
from epistemic.model.diagnostics import EpistemicError

_SUITES = ("testsuites", "testsuite")
_OUTCOMES = {"skipped": "skipped", "failure": "failed", "error": "error"}  # by the element within a test
_SEVERITY = ("passed", *_OUTCOMES.values())  # a test with several outcomes has the last of these
# Some tools give the outcome only as a `status` or `result` attribute.
_STATUSES = dict.fromkeys(("notrun", "disabled", "skipped", "suppressed"), "skipped")
_STATUSES |= {"fail": "failed", "failed": "failed", "error": "error"}
_LONGEST_MESSAGE = 1000


def junit_table(database: DuckDB, file: str, path: str) -> JsonTable:
    report = _Report(file)
    try:
        with open(path, "rb") as data:
            report.parser.ParseFile(data)
    except expat.ExpatError as error:
        message = f"this is not valid XML ({expat.ErrorString(error.code)})."
        raise EpistemicError("invalid-xml", message, file=file, line=error.lineno) from None
    except (LookupError, ValueError) as error:  # an encoding that expat lacks
        raise EpistemicError("invalid-xml", f"this XML can't be read ({error}).", file=file) from None
    if not report.tests:
        raise EpistemicError("no-table", "this report has no tests.", file=file)
    table = table_of_records(database, file, report.tests)
    table.suffix = ".xml"
    return table


class _Report:
    """Collects the tests as expat meets them, since an element tree keeps no line numbers."""

    def __init__(self, file: str) -> None:
        self.tests: list[tuple[int, dict[str, Any]]] = []
        self._file = file
        self._open: list[tuple[str, dict[str, str]]] = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = lambda name: self._open.pop()
        self.parser.EntityDeclHandler = self._refuse_entities

    def _start(self, element: str, attributes: dict[str, str]) -> None:
        if not self._open and element not in _SUITES:
            hint = (
                "The only XML that is read is a JUnit report, which starts with <testsuites> or <testsuite>."
            )
            raise EpistemicError("no-table", f"this XML starts with <{element}>.", hint, file=self._file)
        parent, parent_attributes = self._open[-1] if self._open else ("", {})
        self._open.append((element, attributes))
        if element == "testcase":
            self._add_test(attributes)
        elif element in _OUTCOMES and parent in ("testcase", "testsuite"):
            if parent == "testsuite":  # the suite failed outside any test
                self._add_test(parent_attributes)
            self._set_outcome(_OUTCOMES[element], attributes.get("message"))
        elif element == "property" and [name for name, _ in self._open[-3:-2]] == ["testcase"]:
            self.tests[-1][1].setdefault(attributes.get("name", "property"), attributes.get("value"))

    def _add_test(self, attributes: dict[str, str]) -> None:
        suite = next((each.get("name") for name, each in reversed(self._open) if name in _SUITES), None)
        seconds = attributes.get("time", "")
        # Java tools write it in the machine's locale: 1,234.5 or 0,25.
        seconds = seconds.replace(",", "" if "." in seconds else ".")
        test = {"name": attributes.get("name"), "classname": attributes.get("classname"), "outcome": "passed"}
        test |= {"seconds": seconds or None, "suite": suite, "message": None}
        self.tests.append((self.parser.CurrentLineNumber, test))
        for key in ("status", "result"):
            self._set_outcome(_STATUSES.get(attributes.get(key, "").lower(), "passed"), None)

    def _set_outcome(self, outcome: str, message: str | None) -> None:
        test = self.tests[-1][1]
        if _SEVERITY.index(outcome) >= _SEVERITY.index(test["outcome"]):
            test["outcome"], test["message"] = outcome, message and message[:_LONGEST_MESSAGE]

    def _refuse_entities(self, *_: object) -> None:
        message = "this XML declares entities, which a JUnit report never does."
        raise EpistemicError("invalid-xml", message, file=self._file, line=self.parser.CurrentLineNumber)
