"""DuckDB's reading of a CSV file gives the same report as Python's, whatever is in the file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from epistemic.falsify.checks import Check
from epistemic.falsify.judge import judge
from epistemic.importers.evidence import delimited, text_tables
from tests.falsify.judging import CLAIM, figures, verdict_of, write

CLAUSES = ['arm = "a" but loss > 4', "mean(loss) > 2 per arm", "note is missing", "loss > prev(loss)"]
NUMBERS = ["3", "4.5", "1.234", "-0", "+7", "9e-1", "1E3", ".5", "5.", "007", "inf", "nan", "NA", ""]
WORDS = ["a", "b", "A", "two words", "x-1", "minimal", "NaN", "a\\b", "it's"]
ODD = [
    "", " 3", "a ", "Total", "mean", "Mean Teacher", "max", "n", "std dev", "#2", "~~a~~", "arm", "Loss", "é",
    '"a"', '"a\nb"', '"', "1,5", "12 ms", "1e", "5f", "1 234", "1'234", "1_000", "0x10", "3%", "3+-1", "5*",
    "2x10^3", "\r", "\n", "\t", "\x0c", "\\N", "null", "-", "infinity", "diverged", "--3", "1d5",
]  # fmt: skip
ROW = st.tuples(*map(st.sampled_from, (WORDS, NUMBERS, ["1", "2"], [*WORDS, ""]))).map(list)


@st.composite
def files(draw):
    rows = draw(st.lists(ROW, min_size=1, max_size=6))
    for cell in draw(st.lists(st.sampled_from(ODD), max_size=1)):
        draw(st.sampled_from(rows))[draw(st.sampled_from([0, 1, 1, 2, 3]))] = cell
    header = draw(
        st.sampled_from([["arm", "loss", "seed", "note"], ['\ufeff"arm"', "Loss", '"a,b"', "note"]])
    )
    extra = draw(st.sampled_from([[]] * 8 + [[header], [[""]], [[""] * 4], [["a", "3"]]]))
    separator, end = draw(st.sampled_from(",,\t;")), draw(st.sampled_from(["\n", "\r\n"]))
    text = end.join(map(separator.join, [header, ["a", "1", "1", "x"], *extra, *rows]))
    return text + draw(st.sampled_from([end, ""]))


@pytest.fixture
def assert_same_reports(tmp_path, monkeypatch):
    def compare(text, clauses):
        path, reports = write(tmp_path, "a.csv", text), []
        for smallest in (0, 1 << 30):
            monkeypatch.setattr(delimited, "SMALLEST_FOR_DUCKDB", smallest)
            reports.append(judge([Check(CLAIM, None, clause) for clause in clauses], [path]).to_json())
        assert reports[0] == reports[1], text

    return compare


@pytest.mark.slow
@given(text=files())
def test_both_readers_give_the_same_report(assert_same_reports, text):
    assert_same_reports(text, CLAUSES)


@pytest.mark.slow
@pytest.mark.parametrize("row", ["{},9", "a,{}"])
def test_each_odd_cell_as_a_label_and_as_a_number(assert_same_reports, row):
    # Far enough down that opening the file does not meet it.
    for cell in ODD:
        assert_same_reports("arm,loss\n" + "a,1\n" * 600 + row.format(cell) + "\nb,2\n", ["loss > 0"])


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_python_does_not_read_the_rows_of_a_large_clean_file(tmp_path, monkeypatch, end):
    monkeypatch.delattr(text_tables.TextTable, "cells")
    path = write(tmp_path, "a.csv", f"arm,loss{end}" + f"two words,1.234{end}" * 80_000 + f"a,NA{end}a,9")
    assert figures(verdict_of("loss > 4", path)) == ("falsified", 80_001, 1, 1, 80_003)


def test_a_late_row_that_needs_python(tmp_path):
    path = write(tmp_path, "a.csv", "arm,loss\n" + "a,3\n" * 150_000 + "Total,99\na,1 234\n")
    assert figures(verdict_of("loss > 4", path)) == ("falsified", 150_001, 1, 0, 150_003)
