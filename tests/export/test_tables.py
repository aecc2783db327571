import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.utils import get_cwidth

from epistemic.export.answer_rendering import render_answer
from epistemic.export.table_rendering import as_csv, as_markdown, as_table, plain, wrap
from epistemic.model.answer import Answer

COLUMNS = ("id", "status", "title", "statement")
prose = st.text("ab  茶水Ｗé\u0301—\n\t\x1b", max_size=90)
rows = st.lists(st.fixed_dictionaries(dict.fromkeys(COLUMNS, prose)), max_size=4)


@given(rows, st.integers(24, 120))
def test_a_table_fits_the_terminal(rows, width):
    assert max(map(get_cwidth, as_table(COLUMNS, rows, width=width).split("\n"))) <= width


@given(prose, st.integers(6, 40))
def test_wrapping_fits_and_loses_nothing(text, width):
    lines = wrap(plain(text), width, "  ")
    assert max(map(get_cwidth, lines)) <= width
    assert "".join("".join(lines).split()) == "".join(plain(text).split())


def test_columns_line_up_after_wide_characters():
    table = as_table(("title", "id"), [{"title": "茶水降温", "id": "C01"}, {"title": "Tea", "id": "C02"}])
    assert table.split("\n") == [" title     id", " 茶水降温  C01", " Tea       C02"]


def test_the_title_is_cut_but_a_field_that_was_asked_for_goes_beneath_whole():
    row = {"id": "C01", "status": "refuted", "title": "word " * 20, "statement": "Tea cools fast. " * 4}
    assert as_table(COLUMNS, [row], width=44).split("\n") == [
        " id   status   title",
        " C01  refuted  word word word word word wor…",
        "      statement: Tea cools fast. Tea cools",
        "        fast. Tea cools fast. Tea cools",
        "        fast.",
    ]


def test_with_no_width_a_row_is_one_whole_line():
    title = "long " * 100 + "end"
    assert as_table(("title",), [{"title": f"{title}\nmore"}]).split("\n") == [" title", f" {title} more"]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1"])
def test_csv_holds_no_formula(text):
    assert list(csv.reader(io.StringIO(as_csv([text], [{text: text}])))) == [[f"'{text}"]] * 2


def test_csv_keeps_numbers_quotes_and_lines():
    row = {"a": -3, "b": "-0.5", "c": 'say "x",\nthen y', "d": ["C01", "C02"], "e": None}
    _, back = csv.reader(io.StringIO(as_csv(list(row), [row])))
    assert back == ["-3", "-0.5", 'say "x",\nthen y', "C01, C02", ""]


def test_markdown_cells_are_no_markup():
    table = as_markdown(["dead_end"], [{"dead_end": "a|b\n<img> [x](y) _z_"}])
    assert table.split("\n") == ["| dead_end |", "| --- |", r"| a\|b \<img\> \[x\](y) \_z\_ |"]


@pytest.mark.parametrize("form", ["table", "entries"])
@pytest.mark.parametrize("format", ["table", "csv", "markdown"])
def test_no_text_reaches_a_terminal_as_a_command(form, format):
    evil = "\x1b[2J\x9b\r\u202e"
    link = {"type": "cites", "direction": "in", "id": evil, "title": evil}
    row = dict.fromkeys(("id", "kind", "title", "status", "file", "line", "body", evil), evil)
    row |= {"comments": [evil], "links": [link]}
    text = render_answer(Answer([row], ("id", evil), evil, [evil], form=form), format)
    assert "x1b" in text
    assert not set(text) & set("\x1b\x9b\r\u202e")
