"""The questions in questions/*.txt get the answers written beneath them."""

import re
from pathlib import Path

import pytest

from epistemic.model.diagnostics import EpistemicError

QUESTIONS = sorted(Path(__file__).with_name("questions").glob("*.txt"))


def fault_in(store, question, expected):
    try:
        answer = store.query(question)
    except EpistemicError as error:
        wanted = re.fullmatch(r"! (\S+)(?: \[(.*?)\])? ?(.*)", "".join(expected))
        underlined = error.span and question[slice(*error.span)]
        fits = (
            wanted and wanted[1] == error.code and wanted[2] in (None, underlined) and wanted[3] in str(error)
        )
        return None if fits else f"[{underlined}] {error}"
    if not expected and answer.rows:
        return f"{len(answer)} rows"
    for line in expected:
        column, values = re.fullmatch(r"(?:(\w+): )?(.*)", line).groups()
        if (given := " ".join(str(row[column or "id"]) for row in answer)) != values:
            return given
    return None


@pytest.mark.parametrize("file", QUESTIONS, ids=lambda file: file.stem)
def test_each_question_gets_its_answer(file, stored, example):
    store = stored(example)
    cases = re.findall(r"^> (.*)\n((?:[^>#\n].*\n)*)", file.read_text("utf-8"), re.MULTILINE)
    faults = {question: fault_in(store, question, answer.splitlines()) for question, answer in cases}
    assert cases
    assert {question: fault for question, fault in faults.items() if fault is not None} == {}


def test_a_sentence_that_is_refused_whole_still_has_a_span(example, cli):
    """Programs written for the first release read it from every syntax error."""
    error = cli("query", "claims foo bar", "--ara", example, "--json").json["error"]
    assert (error["code"], error["span"]) == ("syntax", [0, 14])
