"""Questions in people's own words, what comes with a refusal, and the notes on an empty answer."""

import json
import re
from collections import Counter
from datetime import date

import pytest

import epistemic
import epistemic.query.run
from epistemic.agent.ara_tools import query_tool
from epistemic.agent.tool_definition import call
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.language.parser import parse_query
from epistemic.query.language.unparse_query import unparse_query
from epistemic.query.phrasing.dates import Calendar
from epistemic.query.phrasing.slots import Slots
from epistemic.query.phrasing.table import Slot, leaves_of, phrasings
from epistemic.query.phrasing.vocabulary import Vocabulary
from tests.bench import questions


@pytest.fixture
def store(example):
    with epistemic.open(example) as opened:
        yield opened


def refusal(store, text):
    with pytest.raises(EpistemicError) as caught:
        store.query(text)
    return caught.value


def test_each_row_uses_slots_that_exist():
    categories = {*phrasings(), *Slots(Vocabulary(None), "", []).readers}
    for row in (row for rows in phrasings().values() for row in rows):
        slots = [part for part in leaves_of(row.pattern) if isinstance(part, Slot)]
        assert {slot.category for slot in slots} <= categories
        for template, _ in row.meanings:
            assert set(re.findall(r"\{([^}]+)\}", template)) <= {slot.name for slot in slots}, template


def categories_under(name, found):
    if name in phrasings() and name not in found:
        found.add(name)
        for part in (part for row in phrasings()[name] for part in leaves_of(row.pattern)):
            if isinstance(part, Slot):
                categories_under(part.category, found)
    return found


def test_a_certain_row_drops_no_slot_that_means_something():
    table = {name: phrasings()[name] for name in categories_under("question", set())}
    empty = {name for name, rows in table.items() if not any(t for row in rows for t, _ in row.meanings)}
    # `why was C03 refuted` and `is C06 supported` are answered with the entry's status, whatever it is.
    told_by_the_answer = {"status word", "kind word", "singular kind", "opening bracket", "closing bracket"}
    implied_by_the_template = {"depend"}
    for row in (row for rows in table.values() for row in rows):
        slots = [part for part in leaves_of(row.pattern) if isinstance(part, Slot)]
        needed = {
            s.name for s in slots if s.category not in empty | told_by_the_answer | implied_by_the_template
        }
        for template in (template for template, doubt in row.meanings if not doubt):
            assert needed <= set(re.findall(r"\{([^}]+)\}", template)), template


@pytest.mark.slow
@pytest.mark.parametrize("name", questions.SETS)
def test_no_labelled_question_is_answered_wrongly(store, name):
    outcomes = {case["question"]: questions.outcome_of(store, case) for case in questions.questions_in(name)}
    assert [question for question, outcome in outcomes.items() if outcome == questions.WRONG] == []
    counts = Counter(outcomes.values())
    assert counts[questions.ANSWERED] > len(outcomes) / 5 and counts[questions.MISSED] < len(outcomes) / 5


def test_the_text_says_what_was_understood_only_if_it_differs(cli, example):
    asked = cli("query", "what relies upon claim 10, please", "--ara", example).out
    assert asked.startswith("Understood as: entries that depend on C10\n")
    assert "Understood" not in cli("query", "what depends on C10", "--ara", example).out
    reply = json.loads(cli("query", "what depends on C10?", "--ara", example, "--json").out)
    assert reply["understood_as"] == "what depends on C10"


def test_a_refusal_has_suggestions_that_run_and_passages(store, cli, example):
    error = refusal(store, "what speaks for C02, given the warmup?")
    assert error.suggestions and all(store.query(text).rows for text in error.suggestions)
    assert (
        error.to_json()["passages"] == store.query('find "what speaks for C02, given the warmup?"').rows[:3]
    )
    printed = cli("query", "what evidence supports C02?", "--ara", example).err
    assert (
        "Try: why C02\nOr: evidence cited by C02\n" in printed and "\nPassages with these words:\n" in printed
    )


def test_no_suggestion_drops_an_inequality(store):
    error = refusal(store, "beliefs where standing != sound and standing != contested")
    assert not [text for text in error.suggestions if "sound" in text and "!=" not in text]


def test_two_certain_readings_with_different_rows_are_both_suggested(store):
    error = refusal(store, "list claims that depend on a claim tagged attention about warmup")
    assert len({tuple(store.query(text).ids) for text in error.suggestions}) > 1
    assert error.message == "no one query is certain to mean this."


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("unresolved questions", "`unresolved` leaves none of 2 questions. Try: questions"),
        ("how many refuted claims tagged data", "`refuted` leaves none of 1 claim. Try: claims tagged data"),
        ("concepts cited by C02", "It holds for 3 entries of other kinds. Try: entries cited by C02"),
        ("what depends on (withdrawn claims)", "`withdrawn claims` has no rows, so nothing is linked to it."),
        ("recipes tagged data", "There are no recipes at all. Try: count by kind"),
        (
            "claims where provenance = ai-suggested and status = supported",
            "`where status = supported` leaves none of 3 claims. Try: claims where provenance = ai-suggested",
        ),
    ],
)
def test_an_empty_answer_names_its_cause(store, query, note):
    assert note in store.query(query).notes


@pytest.mark.parametrize(
    "query",
    [
        "which claims does C10 not directly depend on where [title] != [statement] order by id desc limit 3",
        'nodes not cited by (refuted claims), C01 that are not children of N02 not about "data" with lesson',
        "count claims that do not depend on C06 by status order by status limit 2",
        "what is O01 promoted to",
        "(claims limit 4) that are refuted or supported as of 2026-03-09",
    ],
)
def test_a_query_written_out_again_gives_the_same_rows(store, query):
    assert store.query(query).rows
    assert store.query(unparse_query(parse_query(query))).rows == store.query(query).rows


def test_a_day_without_a_year_is_within_the_records_or_else_the_latest():
    calendar = Calendar(date(2028, 5, 1), ("2026-03-01", "2026-06-30"))
    days = [calendar.day(text) for text in ("march 9th", "1 august", "april 31", "last monday", "3/9/2026")]
    assert days == [date(2026, 3, 9), date(2027, 8, 1), None, date(2028, 4, 24), None]


def test_dependents_agree_with_the_query_even_in_a_cycle(stored):
    premises = {n: [n // 2] * (n > 1) + [9] * (n == 2) for n in range(1, 31)}
    claims = (
        f"## C{n}: t\n- **Dependencies**: [{', '.join(f'C{p}' for p in premises[n])}]\n" for n in premises
    )
    store = stored({"logic/claims.md": "\n".join(claims)})
    wanted = {f"C{n}": len(store.query(f"what depends on C{n}")) for n in premises}
    ranked = store.query("claims order by dependents desc with dependents")
    assert {row["id"]: row["dependents"] for row in ranked} == wanted
    assert [row["dependents"] for row in ranked] == sorted(wanted.values(), reverse=True)
    assert store.query("show C4 with dependents")[0]["dependents"] == wanted["C4"]


def test_an_agent_is_told_the_reading_and_the_leads(store):
    def reply(text):
        return call([query_tool(store)], "query", {"text": text})

    assert reply("tell me about C07").text.count("Understood as: show C07") == 1
    refused = reply("what evidence supports C02?")
    assert refused.refused and "Or: evidence cited by C02" in refused.text and "Passages" in refused.text


def test_a_deeply_nested_question_runs_few_of_its_readings(store, monkeypatch):
    ran, run = [], epistemic.query.run._run
    monkeypatch.setattr("epistemic.query.run._run", lambda view, query: ran.append(query) or run(view, query))
    error = refusal(store, f"list {'claims that rely on ' * 4}claims that are supported and not refuted")
    assert error.suggestions and len(ran) == 1


def test_a_level_written_with_its_reason_is_not_answered_with_none(stored):
    levels = {"H01": "high, since the rate matters", "H02": "low"}
    text = "".join(f"## {id}: t\n- **Sensitivity**: {level}\n\n" for id, level in levels.items())
    store = stored({"logic/solution/heuristics.md": text})
    assert store.query(refusal(store, "heuristics with high sensitivity").suggestions[0]).ids == ["H01"]


@pytest.mark.parametrize(
    ("question", "plain"),
    [
        ("was C03 ever supported", "history of C03"),
        ("explain why C08 is refuted", "why C08"),
        ("what made us reject C03", "why C03"),
        ("claims with at most one dependent", "claims where dependents <= 1"),
        ("which claims neither depend on C06 nor C02", "claims that do not depend on C06, C02"),
        ("how many sessions have there been", "count sessions"),
        ("claims about logits but not warmup", 'claims about "logits" not about "warmup"'),
    ],
)
def test_a_question_is_understood(store, question, plain):
    assert store.query(question).understood_as == plain


@pytest.mark.parametrize(
    ("question", "plain"),
    [
        ("what's been confirmed", "supported entries"),
        ("which experiments back up C07?", "experiments that verify C07"),
        ("what assumptions does C10 make?", "what does C10 depend on"),
        ("do any supported claims rely on refuted ones?", "supported claims that depend on (refuted claims)"),
        ("what was the last thing we tried", "nodes order by timestamp desc limit 1"),
        ("do we have a heuristic for warmup", 'heuristics about "warmup"'),
        ("what do C06 and C10 depend on", "what does C06, C10 depend on"),
        ("what haven't we tried", "what should I test next"),
        ("trace C10 back to C01", "path from C10 to C01"),
        ("say C01 turns out to be bogus, how bad is it", "what if C01 is refuted"),
        ("I have a free GPU tonight, what should I run?", "what should I test next"),
        ("shwo me teh refuted cliams", "refuted claims"),
        ("kind:claim status:refuted", "refuted claims"),
        ("what happened in the second session", "show 2026-03-10_001"),
        ("what came after the decision to normalize", "nodes that are children of N07"),
        ("which claims rely on N08, please", "claims that cite N08"),
        ("how big do the logits get with qk-norm", "show C06"),
        ("which claims does N08 test", "claims that cite N08"),
        ("What experiments is C07 resting on?", "experiments cited by C07"),
        ("which claims are still open", "claims that are hypothesis or untested or testing"),
        ("did we consider alternatives", "decisions with alternatives"),
        ("which claims, at heart, rely in some way or rest on C06", "claims that depend on C06"),
    ],
)
def test_the_first_suggestion_is_what_was_meant(store, question, plain):
    assert refusal(store, question).suggestions[0] == plain


def test_never_is_answered_only_if_the_revisions_agree_with_the_status(store):
    assert store.query("claims that were never refuted").ids == store.query("live claims").ids
    ids = store.query(refusal(store, "claims that were never a hypothesis").suggestions[0]).ids
    assert "C01" in ids and not {"C03", "C08", "C11"} & set(ids)
    assert store.query(refusal(store, "claims that used to be testing").suggestions[0]).ids == ["C06"]


def test_a_long_question_of_known_words_gets_suggestions(store):
    assert refusal(store, "why not claims that depend on C01 C02 the warmup dead end about " * 3).suggestions
