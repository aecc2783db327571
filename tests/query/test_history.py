"""History comes from the ARA's own records, and is never invented."""

import json

import pytest

import epistemic

CLAIMS = """\
## C01: Tea cools
- **Status**: refuted
- **Tags**: tea
## C02: Lids slow it
- **Conditions**: Any
  cup.
- **Status**: supported
- **Dependencies**: [C03]
- **Tags**: lids
- **Last revised**: 2026-01-03
<!-- 2026-01-03: seen again -->
## C03: Steam carries heat
- **Status**: testing
"""


def revision(entry, field, before, after):
    return {"entry": entry, "field": field, "before": before, "after": after}


def day(number, *revisions, **more):
    record = {"session": {"date": f"2026-01-0{number}"}, "logic_revisions": list(revisions)} | more
    return {f"trace/sessions/2026-01-0{number}_001.yaml": json.dumps(record, indent=1)}


@pytest.fixture
def store(stored):
    return stored(
        {"logic/claims.md": CLAIMS}
        | day(1, claims_touched=[{"id": id, "action": "created"} for id in ("C01", "C02")])
        | day(2, revision("C1", "Status", "hypothesis", "refuted (by N04)"),
              revision("C02", "Conditions", "One mug.", "Small cups."))
        | day(3, revision("logic/claims.md:C02", "Scope", "Small cups.", "Any cup."),
              revision("C02", "Dependencies", ["C01"], ["C03"]),
              revision("C02", "Tags", "tea, cups", "lids"),
              revision("C02", "title", "C02: Lids help", "C02: Lids slow it"),
              turn9_logic_revisions=[revision("C03", "(new claim)", None, "C03")])
    )  # fmt: skip


def test_revisions_are_undone_in_turn(store):
    conditions = [store.query(f"show C02 as of 2026-01-0{n}")[0]["conditions"] for n in (1, 2)]
    assert conditions == ["One mug.", "Small cups."]
    (then,) = store.entries("claims as of 2026-01-02 where id = C02")
    assert (then.title, then.comments, then.depends_on) == ("Lids help", (), ["C01"])
    assert [row["status"] for row in store.query("claims as of 2026-01-01")] == ["hypothesis", "supported"]
    assert store.query("claims as of 2026-01-03").rows == store.query("claims").rows


def test_links_tags_and_standing_are_those_of_the_time(store):
    assert store.query("what depends on C01").ids == []
    assert store.query("what depends on C01 as of 2026-01-02").ids == ["C02"]
    assert store.query("path from C02 to C01 as of 2026-01-02").ids == ["C02", "C01"]
    assert [link["id"] for link in store.query("show C02 as of 2026-01-01")[0]["links"]][:1] == ["C01"]
    assert store.query("claims tagged tea as of 2026-01-02").ids == ["C01", "C02"]
    assert [store.query(f"undermined claims as of 2026-01-0{n}").ids for n in (1, 2, 3)] == [[], ["C02"], []]


def test_an_inner_query_may_have_its_own_time(store):
    assert store.query("claims depend on (claims changed since 2026-01-03 where id = C03)").ids == ["C02"]
    assert store.query("show (hypothesis claims as of 2026-01-01)")[0]["status"] == "refuted"


@pytest.mark.parametrize(
    "change",
    [
        revision("C02", "Conditions", "One mug.", "Something else."),
        revision("C02", "Conditions / Proof", "One mug.", "Any cup."),
        {"entry": "C02", "field": "Conditions", "after": "Any cup."},
    ],
    ids=["edited-since", "several-fields", "no-before"],
)
def test_what_cannot_be_undone_is_unknown(stored, change):
    store = stored(
        {"logic/claims.md": CLAIMS}
        | day(2, revision("C02", "Conditions", "None.", "One mug."))
        | day(3, change)
    )
    for when in ("2026-01-01", "2026-01-02"):
        answer = store.query(f"claims where id = C02 with conditions as of {when}")
        assert (answer[0]["conditions"], answer[0]["status"]) == ("unknown", "supported")
        assert "C02 (conditions" in answer.notes[0]


def test_a_record_of_the_day_says_nothing_of_the_hour(store):
    assert store.query("claims where status = unknown as of 2026-01-02T12:00").ids == ["C01"]
    assert [
        len(store.query(f"show C02 as of 2026-01-03{hour}")[0]["comments"]) for hour in ("", "T12:00")
    ] == [1, 0]


def test_with_no_records_nothing_is_made_up(stored):
    store = stored({"logic/claims.md": "## C01: Tea cools\n"})
    assert store.query("history of C01").rows == store.query("what changed since 2000-01-01").rows == []
    assert "No record says whether 1" in store.query("claims as of 2000-01-01").notes[0]


def test_history_cites_its_records(store):
    rows = store.query("history of C02").rows
    assert [row["change"] for row in rows] == ["created", *["revised"] * 5, "commented"]
    assert (rows[1]["before"], rows[1]["file"]) == ("One mug.", "trace/sessions/2026-01-02_001.yaml")
    assert store.query("what changed since 2026-01-02")[0]["change"] == "hypothesis → refuted (by N04)"


def test_promotions_and_settlements_are_undone(stored):
    staging = "observations:\n- {id: O01, timestamp: 2026-01-01, promoted: true, promoted_to: C03}\n"
    lines = [{"id": "P01", "timestamp": "2026-01-01", "statement": "Rain."}]
    lines += [{"id": "P01", "timestamp": "2026-01-03", "outcome": "refuted"}]
    files = {"staging/observations.yaml": staging, "predictions.jsonl": "\n".join(map(json.dumps, lines))}
    store = stored({"logic/claims.md": CLAIMS} | files | day(3, revision("C03", "created", None, "C03")))
    assert store.query("open entries as of 2026-01-02").ids == ["P01", "O01"]
    assert store.query("open entries as of 2026-01-03").ids == []


def test_real_records(shared):
    store = epistemic.open(shared / "aras/ls20")
    assert [row["turn"] for row in store.query("history of C10") if row["change"] == "revised"] == [
        4,
        5,
        7,
        9,
    ]
    assert store.query("how many nodes as of 2026-06-29T09:40")[0]["count"] == 4
    (then,) = store.query("show C08 as of 2026-06-28")
    assert then["status"] == "hypothesis"
    assert {"N74", "N75"} <= set(store.query("what changed since 2026-06-30").ids)


def test_an_emoji_does_not_hide_the_word_beside_it(stored):
    record = "logic_revisions:\n- {entry: C03🧪, field: Status, before: 🤔hypothesis, after: testing}\n"
    store = stored({"logic/claims.md": CLAIMS, "trace/sessions/2026-01-02_001.yaml": record})
    assert [row["after"] for row in store.query("history of C03")] == ["testing"]
    for words in ("hypothesis", "C03🧪", "🤔"):
        assert len(store.query(f'revisions about "{words}"')) == 1


def test_a_note_names_entries_in_the_order_of_their_files(stored):
    claims = "".join(
        f"## C0{n}: Claim\n- **Status**: supported\n- **Last revised**: 2026-01-0{6 - n}\n" for n in (1, 2, 3)
    )
    notes = stored({"logic/claims.md": claims}).query("claims as of 2026-01-01").notes
    assert "No record says what has since changed in C01, C02, C03." in notes
