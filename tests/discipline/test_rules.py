from contextlib import nullcontext

import pytest

from epistemic import EpistemicError
from epistemic.discipline.operation_rules import _RULES
from epistemic.discipline.operations import OPERATIONS
from epistemic.workspace.batch_recording import record

SEEN = "empirical-resolution"
CLAIM = {
    "title": "Stirring",
    "statement": "Stirring cools.",
    "conditions": "Mugs.",
    "falsification": "No gap.",
}
CRYSTALLIZE = {"op": "crystallize", "observation": "O03", "signal": SEEN, **CLAIM}


def revise(id, signal=SEEN, because="N02", **fields):
    return {"op": "revise", "id": id, "set": fields, "signal": signal, "because": because}


CONTEST = revise("C01", status="refuted")
RESOLVE = {"op": "resolve", "id": "C01", "status": "refuted"}
ASK = {"op": "log", "type": "question", "title": "Why?"}


def files(store):
    with store.workspace.reading() as view:
        return list(view.files())


def standing(store, id):
    return store.query(f"entries where id = {id} with standing")[0]["standing"]


REFUSALS = [
    ("no-delete", [{"op": "delete", "id": "C01"}]),
    ("no-delete", [revise("C01", statement=None)]),
    ("invalid-operation", [{"op": "obsreve", "content": "x"}]),
    ("invalid-operation", [{"op": "observe", "content": "  "}]),
    ("invalid-operation", [{"op": "observe", "content": "a\0b"}]),
    ("invalid-operation", [{"op": "log", "type": "question", "title": "t", "score": float("nan")}]),
    ("invalid-operation", [{"op": "predict", "statement": "s", "falsifier": "f", "confidence": 70}]),
    ("invalid-operation", [{"op": "predict", "statement": "s", "falsifier": "f", "confidence": True}]),
    ("past-limit", [{"op": "observe", "content": "x" * 100_001}]),
    ("not-a-fact", [{"op": "log", "type": "claim", "title": "Tea is good"}]),
    ("dangling-ref", [{"op": "observe", "content": "x", "bound_to": ["N09"]}]),
    ("dangling-ref", [{"op": "observe", "content": "x", "bound_to": ["n1"]}]),
    ("dangling-ref", [{"op": "observe", "content": "x", "bound_to": ["$2"]}]),
    ("dangling-ref", [CRYSTALLIZE | {"proof": ["N09"]}]),
    ("dangling-ref", [CRYSTALLIZE | {"sources": ["x ← trace:N09 «ten degrees» [result]"]}]),
    ("quote-not-found", [CRYSTALLIZE | {"sources": ["x ← trace:N02 «ten degrees» [result]"]}]),
    ("no-closure", [CRYSTALLIZE | {"signal": None}]),
    ("no-closure", [CRYSTALLIZE | {"signal": "terminology-drift"}]),
    ("no-signal", [revise("C02", signal=None, conditions="Any.")]),
    ("incomplete-claim", [CRYSTALLIZE | {"conditions": None}]),
    ("unknown-field", [CRYSTALLIZE | {"condtions": "Mugs."}]),
    ("already-promoted", [CRYSTALLIZE, CRYSTALLIZE]),
    ("no-evidence", [CRYSTALLIZE | {"status": "supported"}]),
    ("status-step", [CRYSTALLIZE | {"status": "testing"}]),
    ("provenance", [CRYSTALLIZE | {"provenance": "user"}]),
    ("provenance", [revise("C02", provenance="user")]),
    ("unknown-kind", [CRYSTALLIZE | {"kind": "rumour"}]),
    ("invalid-clause", [revise("C02", holds_when="level <")]),
    ("unknown-id", [revise("C2", conditions="Any.")]),
    ("append-only", [revise("N01", title="Rewritten")]),
    ("reserved-field", [revise("C01", conflict="resolved")]),
    ("reserved-field", [{"op": "log", "type": "decision", "title": "t", "contradicts": ["C01"]}]),
    ("status-step", [revise("C02", status="supported")]),
    ("unknown-status", [revise("C02", status="suported")]),
    ("no-evidence", [revise("C02", because=None, status="refuted")]),
    ("final-status", [revise("C02", status="refuted"), revise("C02", status="testing")]),
    ("dependency-cycle", [revise("C01", depends_on=["C02"])]),
    ("dependency-cycle", [revise("C01", depends_on=["C01"])]),
    ("not-contested", [{"op": "resolve", "id": "C01", "because": "N02"}]),
    ("same-evidence", [revise("C01", status="refuted"), {"op": "resolve", "id": "C01", "because": "N02"}]),
    ("open-contradiction", [revise("C01", status="refuted"), {"op": "close", "id": "N03"}]),
    ("same-evidence", [CONTEST, RESOLVE | {"because": ["N02", "C02"]}]),
    ("same-evidence", [CONTEST, RESOLVE | {"because": "O03"}]),
    ("same-evidence", [CONTEST, RESOLVE | {"because": "N03"}]),
    ("same-evidence", [CONTEST, ASK, RESOLVE | {"because": "$3"}]),
    ("same-evidence", [CONTEST, ASK | {"type": "decision", "because": "N02"}, RESOLVE | {"because": "$3"}]),
    ("same-evidence", [revise("C01", because=None, status="refuted"), RESOLVE | {"because": "N02"}]),
    ("no-evidence", [ASK, revise("C02", because="$2", status="refuted")]),
    ("no-evidence", [revise("C02", "dependency-change", "C02", status="refuted")]),
    ("dangling-ref", [revise("C02", because="it was plain to see", status="testing")]),
    ("dangling-ref", [revise("C02", proof=["N09", "a photograph"])]),
    ("dangling-ref", [revise("C02", proof=["N0"])]),
    ("dangling-ref", [ASK | {"same_as": "N09"}]),
    ("quote-not-found", [ASK | {"sources": ["x ← trace:N02 «ten degrees» [result]"]}]),
    ("invalid-operation", [ASK | {"because": 5}]),
    ("invalid-operation", [{"op": "observe", "content": "One.", "text": "Another."}]),
    ("invalid-operation", [{"op": "observe", "content": "One.", "fields": {"content": "Another."}}]),
    ("not-a-premise", [{"op": "acknowledge", "id": "C01", "premise": "C02"}]),
    ("unknown-thread", [{"op": "close", "thread": "nothing"}]),
    ("unsafe-path", [{"op": "attach", "path": "evidence/../logic/claims.md", "text": ""}]),
    ("append-only", [{"op": "attach", "path": "evidence/README.md", "text": "other"}]),
]


def test_each_refusal_names_its_rule_and_changes_nothing(store):
    before = files(store)
    for code, batch in REFUSALS:
        with pytest.raises(EpistemicError) as refusal:
            store.record([{"op": "session", "summary": "Lands with the rest, or not at all."}, *batch])
            pytest.fail(f"{batch} was taken")
        assert refusal.value.code == code, batch
        assert files(store) == before


def test_every_operation_has_a_rule():
    assert set(_RULES) == set(OPERATIONS.values())


def test_a_new_ara_passes_its_own_check(store):
    assert store.check() == []


def test_crystallizing_links_both_ways(store):
    source = "loss ← trace:N01 «lost ten degrees» [result]"
    assert store.record([CRYSTALLIZE | {"sources": [source]}]).ids == ["C03"]
    claim = store.get("C03")
    assert (claim.status, claim.proof, claim.sources) == ("hypothesis", "[N02]", [source])
    assert store.query("observations promoted to C03").ids == ["O03"]
    assert store.get("O03").fields["crystallized_via"] == SEEN


@pytest.mark.parametrize(
    ("kind", "id", "file"),
    [
        ("heuristic", "H01", "logic/solution/heuristics.md"),
        ("concept", "stirring", "logic/concepts.md"),
        ("recipe", "R01", "logic/solution/recipes.md"),
        ("dead_end", "N03", "trace/exploration_tree.yaml"),
    ],
)
def test_an_observation_may_become_any_kind(store, kind, id, file):
    assert store.crystallize("O03", signal="artifact-commitment", kind=kind, title="Stirring").id == id
    assert store.get(id).file == file
    assert store.query('entries about "seems to matter" where kind != observation').ids[0] == id


def test_a_kind_of_the_aras_own(store, tmp_path):
    (tmp_path / "ara/logic/risks.md").write_text("# Risks\n\n## RK7: Scalding\n- **Severity**: high\n")
    assert store.crystallize("O03", signal=SEEN, kind="risk", title="Spills", severity="low").id == "RK8"


def test_only_a_person_raises_provenance(store):
    assert store.record([CRYSTALLIZE | {"signal": "verbal-affirmation"}]).id == "C03"
    assert store.get("C03").provenance == "user-revised"


@pytest.mark.parametrize(
    "operation",
    [revise("C01", "user-directive", status="refuted"),
     {"op": "observe", "content": "x", "provenance": "user"},
     {"op": "taste", "id": "C01", "text": "Good."}],
)  # fmt: skip
def test_a_door_may_bar_a_persons_word(store, operation):
    with pytest.raises(EpistemicError, match="not-a-person"):
        record(store.workspace, [operation], as_person=False)
    assert store.record([operation]).ids


def test_a_claim_climbs_one_step_at_a_time(store):
    store.record([revise("C02", status="testing"), revise("C02", status="supported")])
    revisions = store.entries("revisions where entry = C02 and [field] = status")
    assert [(r.fields["before"], r.fields["after"]) for r in revisions] == [
        ("hypothesis", "testing"),
        ("testing", "supported"),
    ]
    assert store.get("C02").fields["last_revised"].endswith("_001#2)")


def test_a_refutation_stays_on_file(store):
    store.refute("C02", because="N02", lesson="Lids trap nothing.")
    assert store.get("C02").status == "refuted"
    assert [row["lesson"] for row in store.query("dead ends that contradict C02 with lesson")] == [
        "Lids trap nothing."
    ]


def test_no_person_is_credited_with_an_agents_refutation(store):
    store.refute(store.crystallize("O03", signal=SEEN, kind="recipe").id)
    assert "person" not in store.get("N03").failure_mode


def test_one_event_contests_and_a_second_settles(store):
    receipt = store.refute("C01", because="N02")
    assert [found.code for found in receipt.diagnostics] == ["contested"]
    assert (store.get("C01").status, standing(store, "C01")) == ("supported", "contested")
    store.refute("C01", because="N02")
    assert store.query("unresolved decisions").ids == ["N03"]

    again = {"op": "log", "type": "experiment", "title": "Repeated it with a thermos"}
    store.record([again, {"op": "resolve", "id": "C01", "because": "$1", "status": "refuted"}])
    assert store.query("unresolved decisions").ids == []
    assert (store.get("C01").status, standing(store, "C02")) == ("refuted", "undermined")

    store.record([{"op": "acknowledge", "id": "C02", "premise": "C01", "reason": "Measured by itself."}])
    assert standing(store, "C02") == "sound"


@pytest.mark.parametrize(("one", "other"), [("C01", "C02"), ("C02", "C01")])
def test_two_claims_that_contradict_are_both_flagged_and_both_cleared(store, one, other):
    node = store.record([{"op": "contradict", "id": one, "because": other}]).id
    assert store.query("contested claims").ids == ["C01", "C02"]
    store.record([{"op": "resolve", "id": node, "signal": "user-directive"}])
    assert store.query("contested claims").ids == []


def test_a_contradiction_flagged_only_in_a_comment_can_be_resolved(store, tmp_path):
    with (tmp_path / "ara/logic/claims.md").open("a") as claims:
        claims.write("<!-- CONFLICT: see N02 -->\n")
    assert standing(store, "C02") == "contested"
    store.record([{"op": "resolve", "id": "C02", "signal": "user-directive"}])
    assert standing(store, "C02") == "sound"


@pytest.mark.parametrize("named", ["C02", "N03"])
def test_a_decision_that_only_a_comment_names_is_resolved_and_not_closed(store, tmp_path, named):
    store.log("decision", "A conflict over lids", status="unresolved", evidence=["N02"])
    with (tmp_path / "ara/logic/claims.md").open("a") as claims:
        claims.write("<!-- CONFLICT: see trace/exploration_tree.yaml:N03 -->\n")
    with pytest.raises(EpistemicError, match="open-contradiction"):
        store.record([{"op": "close", "id": "N03"}])
    with pytest.raises(EpistemicError, match="same-evidence"):
        store.record([{"op": "resolve", "id": named, "because": "N02"}])
    store.record([{"op": "resolve", "id": named, "because": "N01"}])
    assert (standing(store, "C02"), store.get("N03").status) == ("sound", "resolved")


def test_a_contest_with_no_evidence_takes_two_pieces_to_demote(store):
    store.record([revise("C01", because=None, status="refuted"), RESOLVE | {"because": "N01, N02"}])
    assert store.get("C01").status == "refuted"


@pytest.mark.parametrize(
    ("first", "second", "is_new"),
    [
        ({}, {}, False),
        ({}, {"result": " same  CRUST.", "provenance": "ai-executed", "parent": "N01"}, False),
        ({"evidence": ["N01"]}, {"evidence": ["N02"]}, False),
        ({}, {"result": "Same crust again."}, True),
        ({"seed": 1}, {"seed": 2}, True),
        ({"evidence": ["runs/a.csv"]}, {"evidence": ["runs/b.csv"]}, True),
    ],
)
def test_a_retried_write_is_no_second_evidence(store, first, second, is_new):
    run = {"op": "log", "type": "experiment", "title": "Baked two loaves", "result": "Same crust."}
    opening, offered = store.record([run | first, run | second]).ids
    store.refute("C01", because=opening)
    with nullcontext() if is_new else pytest.raises(EpistemicError, match="same-evidence"):
        store.record([RESOLVE | {"because": offered}])
    assert store.get("C01").status == ("refuted" if is_new else "supported")


def test_a_retried_observation_or_attachment_is_no_second_evidence(store):
    said, kept = {"op": "observe", "content": "No gap."}, {"op": "attach", "text": "gap\n0\n"}
    copies = store.record(
        [said, said, kept | {"path": "evidence/a.csv"}, kept | {"path": "evidence/b.csv"}]
    ).ids
    store.record([revise("C01", because=None, status="refuted")])
    for pair in (copies[:2], copies[2:]):
        with pytest.raises(EpistemicError, match="same-evidence"):
            store.record([RESOLVE | {"because": pair}])


def test_a_claim_may_fall_with_its_premise(store):
    store.record(
        [revise("C02", status="testing"), revise("C02", "dependency-change", "C01", status="weakened")]
    )
    assert store.get("C02").status == "weakened"


def test_keys_may_be_spelt_as_writers_expect(store):
    drift = {"signal": "terminology-drift"}
    ids = store.record(
        [
            {"op": "log", "type": "decision", "name": "Use lids", "because": "N01", "evidence": "a hunch"},
            {"op": "observe", "text": "Lids fog up.", "because": ["$1"], "potential_type": "hunch"},
            {"op": "crystallize", "id": "$2", "signal": SEEN, **CLAIM},
            {"op": "contradict", "claim": "C01", "evidence": "trace:N02", "why": "It gained weight."},
            {"op": "resolve", "contradiction": "$4", "by": ["N01"], "outcome": "weakened"},
            {"op": "acknowledge", "entry": "C02", "on": "C01"},
            {
                "op": "merge",
                "from": "$3",
                "into": "C02",
                "changes": {"tags": "lids"},
                "note": "Same.",
                **drift,
            },
            {"op": "taste", "target": "C02", "reaction": "Dull."},
        ]
    ).ids
    assert ids == ["N03", "O04", "C03", "N04", "N05", "C02", "C02", "C02"]
    assert store.get("N03").fields["evidence"] == ["a hunch", "N01"]
    assert store.get("O04").fields["bound_to"] == ["N03"]
    assert store.get("N04").description == "It gained weight."
    assert [claim.status for claim in store.entries("claims")] == ["weakened", "hypothesis", "withdrawn"]
    assert store.entries("revisions where entry = C03")[-1].fields["reason"] == "Same."


def test_a_broken_file_of_predictions_is_not_added_to(store, tmp_path):
    (tmp_path / "ara/predictions.jsonl").write_text('{"id": "P01", "statement": \n')
    with pytest.raises(EpistemicError, match="invalid-json"):
        store.record([{"op": "predict", "statement": "s", "falsifier": "f", "confidence": 0.5}])


def test_an_id_that_a_proof_already_cites_is_not_given(store, tmp_path):
    with (tmp_path / "ara/logic/claims.md").open("a") as claims:
        claims.write("\n## C03: Old\n- **Proof**: [E01, a notebook]\n")
    assert store.crystallize("O03", signal=SEEN, kind="experiment", title="Stir it").id == "E02"


def test_split_keeps_the_id_and_merge_keeps_the_lower(store):
    part = {"statement": "Saucers slow cooling.", "falsification": "They do not."}
    split = {
        "op": "split",
        "id": "C02",
        "signal": "terminology-drift",
        "set": {"title": "Tops"},
        "parts": [part],
    }
    assert store.record([split]).id == "C03"
    assert (store.get("C02").title, store.get("C03").depends_on) == ("Tops", ["C01"])
    store.record([{"op": "merge", "ids": ["C03", "C02"], "signal": "terminology-drift"}])
    assert store.get("C03").status == "withdrawn"
    assert store.query("claims that supersede C03").ids == ["C02"]


def test_threads_open_and_close(store):
    store.record(
        [
            {
                "op": "session",
                "summary": "Brewed.",
                "threads": ["Try milk", "Try a saucer"],
                "actions": "Boiled",
            }
        ]
    )
    store.record([{"op": "close", "thread": "milk"}])
    record = store.entries("sessions")[0]
    assert (record.summary, record.fields["threads_closed"]) == ("Brewed.", ["Try milk"])
    assert "saucer" in store.brief().text
    assert "milk" not in store.brief().text


def test_closing_deferring_and_taste(store):
    question = store.log("question", "Does colour matter?").id
    store.record(
        [
            {"op": "close", "id": question, "because": "N02"},
            {"op": "defer", "observation": "O03", "reason": "One cup only."},
            {"op": "taste", "id": "C02", "text": "Too obvious."},
        ]
    )
    assert store.get(question).status == "resolved"
    assert [row["file"] for row in store.query('sections about "one cup only"')] == [
        "trace/pm_reasoning_log.yaml"
    ]
    assert "Too obvious." in store.get("C02").fields["taste"]


def test_a_prediction_is_settled_once(store):
    forecast = {
        "op": "predict",
        "statement": "Milk cools it.",
        "confidence": "0.7",
        "falsifier": "No.",
        "basis": "C01",
    }
    settle = {"op": "settle", "id": "P01", "outcome": "confirmed", "because": "N02"}
    assert store.record([forecast, forecast, settle]).ids == ["P01", "P02", "P01"]
    assert [row["status"] for row in store.query("predictions")] == ["confirmed", "open"]
    assert store.get("P02").fields["confidence"] == 0.7
    with pytest.raises(EpistemicError, match="final-status"):
        store.record([settle])


def test_a_dollar_in_prose_is_a_dollar(store):
    source = "cost ← trace:$1 «cost $1» [result]"
    batch = [
        {"op": "log", "type": "experiment", "title": "It cost $1"},
        CRYSTALLIZE | {"sources": [source], "statement": "$1"},
    ]
    claim = store.get(store.record(batch).id)
    assert (claim.statement, claim.sources) == ("$1", ["cost ← trace:N03 «cost $1» [result]"])


def test_a_near_repeat_is_named(store):
    assert store.observe("Porcelain holds heat for longer.").diagnostics == []
    (warning,) = store.observe("The stirring seems to matter!").diagnostics
    assert (warning.code, "O03" in warning.message) == ("near-duplicate", True)


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("others", [0, 11])
def test_of_two_alike_in_a_batch_only_the_later_repeats(store, others, dry_run):
    alike = {"op": "observe", "content": "Porcelain holds heat for longer."}
    (warning,) = store.record([alike, alike, *[ASK] * others], dry_run=dry_run).diagnostics
    assert warning.message.startswith("O05 nearly repeats O04")


def test_a_batch_that_has_landed_is_not_failed_by_its_warnings(store, monkeypatch):
    def cut_off(view, entry):
        raise EpistemicError("store-error", "the connection was lost.")

    monkeypatch.setattr("epistemic.workspace.batch_recording.find_near_duplicate", cut_off)
    assert store.get(store.observe("Porcelain holds heat.").id).content == "Porcelain holds heat."


@pytest.mark.parametrize(
    ("operation", "said"),
    [
        ({"op": "predict"}, "`predict` needs `statement`.*It takes .*falsifier"),
        ({"op": "crystallize", "observation": "O03", "signal": SEEN}, "`statement`, `conditions` and `fals"),
        (revise("C02", status="supported"), "Revise it to testing first"),
    ],
)
def test_a_refusal_shows_the_way(store, operation, said):
    with pytest.raises(EpistemicError, match=said):
        store.record([operation])


def test_an_id_removed_by_hand_is_not_given_again(store, tmp_path):
    claims = tmp_path / "ara/logic/claims.md"
    claims.write_text(claims.read_text().partition("## C02")[0])
    assert store.record([CRYSTALLIZE]).id == "C03"


def test_old_faults_block_only_what_they_touch(store, tmp_path):
    with (tmp_path / "ara/logic/claims.md").open("a") as claims:
        claims.write("\n## C02: Again\n\n## C03: Loose\n- **Dependencies**: [C77, C03]\n")
    assert store.record([revise("C03", conditions="Any.", depends_on=["C77", "C03", "C01"])]).id == "C03"
    with pytest.raises(EpistemicError, match="duplicate-id"):
        store.record([revise("C02", conditions="Any.")])
    with (tmp_path / "ara/staging/observations.yaml").open("a") as staging:
        staging.write('  - id: "O0"4"\n')
    assert store.log("question", "Still writable?").id == "N03"
    with pytest.raises(EpistemicError, match="invalid-yaml"):
        store.observe("Not into a broken file.")


def test_a_dry_run_shows_the_diff_and_writes_nothing(store):
    before = files(store)
    receipt = store.record([revise("C02", conditions="Any cup.")], dry_run=True)
    assert "-- **Conditions**: Small cups.\n+- **Conditions**: Any cup.\n" in receipt.diff
    assert files(store) == before
