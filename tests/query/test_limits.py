"""Whatever is typed gets an answer or a refusal, and a plain question loads little."""

import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language.parser import MAX_DEPTH, MAX_LENGTH

TOKEN = re.compile(r'"[^"]*"|[\w:.-]+|\S')
ASKED = re.findall(r"^> (.*)", (Path(__file__).parent / "questions/selections.txt").read_text("utf-8"), re.M)
ODD = [
    "1e308",
    "0",
    "-",
    "*",
    "/",
    "(",
    ")",
    "''",
    '"\\"',
    "[x]",
    "round(",
    "٣",
    "²",
    "茶",
    "9" * 30,
    "explain",
]


def refusal(store, text):
    with pytest.raises(EpistemicError) as caught:
        store.query(text)
    return caught.value.code


@pytest.mark.slow
def test_token_soup_is_answered_or_refused(stored, example):
    store, chance, answered = stored(example), random.Random(1), 0
    words = sorted({word for question in ASKED for word in TOKEN.findall(question)}) + ODD
    for _ in range(750):
        soup = TOKEN.findall(chance.choice(ASKED))
        for _ in range(chance.randint(1, 2)):
            at, other = chance.randrange(len(soup) + 1), TOKEN.findall(chance.choice(ASKED))
            added = chance.choice([[], [chance.choice(words)], other[chance.randrange(len(other)) :]])
            soup[at : at + chance.randint(0, 1)] = added
        text = " ".join(soup)
        try:
            store.query(text)
            answered += 1
        except EpistemicError as error:
            assert error.code != "store-error", text
            assert not error.span or 0 <= error.span.start <= len(text), text
    assert answered > 50


def test_past_the_limits(stored, example):
    store = stored(example)
    assert refusal(store, "claims about " + "a" * MAX_LENGTH) == "too-long"
    assert refusal(store, "claims where " + "not " * (MAX_DEPTH + 1) + "true") == "too-deep"
    assert refusal(store, "(" * 1500 + "claims" + ")" * 1500) == "too-deep"
    assert refusal(store, 'claims about "\0"') == refusal(store, 'claims about "\ud800"') == "syntax"


@pytest.mark.parametrize(
    "condition",
    [
        "line in (" + ",".join(map(str, range(1000))) + ")",
        " or ".join(["line=3"] * 390),
        "not " * 18 + "true",
        "round(" * 18 + "line" + ")" * 18 + " = 3",
    ],
    ids=["members", "alternatives", "negations", "calls"],
)
def test_up_to_the_limits(stored, example, condition):
    assert "C01" in stored(example).query(f"claims where {condition}").ids


def test_a_plain_question_loads_no_heavy_library(example):
    script = "import sys, epistemic; store = epistemic.open(sys.argv[1]);"
    script += "[store.query(text) for text in sys.argv[2:]]; print(*sys.modules)"
    questions = [
        "which claims depend on C06",
        "undermined claims",
        "history of C07",
        "what changed since today",
    ]
    for _ in range(2):  # the first run fills the cache
        command = [sys.executable, "-c", script, example, *questions]
        loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic", "sqlalchemy", "networkx", "yaml"} & set(loaded)


def test_arithmetic_too_deep_for_the_engine_is_no_store_error(stored, example):
    store = stored(example)
    for depth in (8, 12, 16, MAX_DEPTH - 4):
        try:
            store.query(f"claims where {'log(' * depth}line{')' * depth} = 1")
        except EpistemicError as error:
            assert error.code == "too-deep"
