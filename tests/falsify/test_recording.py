import hashlib
import json
import shlex
import shutil

import pytest

import epistemic
from epistemic.falsify import kept_evidence, validation
from epistemic.falsify.report_text import render_report
from tests.falsify.judging import write

GOOD, BAD, WORSE = "seed,loss\n1,3\n2,3.5\n", "seed,loss\n1,3\n2,9\n", "seed,loss\n3,8\n4,7\n"
DEEP = "layers,loss\n" + "12,3\n24,3\n48,9\n" * 3


def belief(id, status, clause="loss > 4", tested_on="**/*.csv", scope=None):
    fields = {"Status": status, "Holds when": scope, "Falsified when": clause, "Tested on": tested_on}
    lines = [
        f"- **{label}**: {value if label == 'Status' else f'`{value}`'}"
        for label, value in fields.items()
        if value
    ]
    return "\n".join([f"## {id}: Loss stays low", *lines, "", ""])


@pytest.fixture
def project(make_ara, tmp_path, monkeypatch):
    """Makes an ARA of these entries, with runs.csv beside it, and opens it."""
    monkeypatch.chdir(tmp_path)
    stores = []

    def make(*entries, runs=BAD):
        homes = {"logic/claims.md": "## C", "logic/solution/heuristics.md": "## H"}
        make_ara({home: "".join(e for e in entries if e.startswith(start)) for home, start in homes.items()})
        if runs:
            write(tmp_path, "runs.csv", runs)
        stores.append(epistemic.open("ara"))
        return stores[-1]

    yield make
    for store in stores:
        store.close()


def files_of(folder):
    paths = (
        path for path in (folder / "ara").rglob("*") if path.is_file() and ".epistemic" not in path.parts
    )
    return {path.relative_to(folder / "ara").as_posix(): path.read_bytes() for path in paths}


def contested(store):
    return [row["id"] for row in store.query("which claims are contested")]


def printed_command(text, word):
    (line,) = (line for line in text.splitlines() if f": epistemic {word} " in line)
    return shlex.split(line.partition(": epistemic ")[2])


@pytest.mark.parametrize(
    ("id", "before", "runs", "after", "change"),
    [
        ("C01", "hypothesis", GOOD, "testing", "testing"),
        ("C01", "untested", GOOD, "testing", "testing"),
        ("C01", "testing", GOOD, "testing", None),
        ("C01", "hypothesis", BAD, "refuted", "refuted"),
        ("C01", "weakened", BAD, "refuted", "refuted"),
        ("C01", "supported", BAD, "supported", "contested"),
        ("C01", "partially supported", BAD, "partially supported", "contested"),
        ("C01", "refuted", GOOD, "refuted", None),
        ("C01", "withdrawn", BAD, "withdrawn", None),
        ("H01", "active", GOOD, "active", None),
        ("H01", "active", BAD, "weakened", "weakened"),
        ("H01", "weakened", BAD, "retired", "retired"),
    ],
)
def test_each_verdict_makes_its_move(project, id, before, runs, after, change):
    store = project(belief(id, before), runs=runs)
    (effect,) = store.validate("runs.csv", record=True).recorded.effects
    assert (store.get(id).status, effect.change) == (after, change)
    assert contested(store) == [id] * (change == "contested")
    assert len(store.query("dead ends").rows) == (change == "refuted")
    assert store.get(effect.node).fields["verifies"] == [id]


def test_what_is_not_borne_on_is_left_alone(project, tmp_path):
    store = project(
        belief("C01", "hypothesis", tested_on=None),
        belief("C02", "hypothesis", tested_on="other/*.csv"),
        belief("C03", "hypothesis", "seed > 5 but loss > 4"),
        belief("C04", "hypothesis", "accuracy < 1"),
        belief("C05", "hypothesis", None),
        belief("C06", "hypothesis"),
        belief("C06", "hypothesis"),
    )
    before = files_of(tmp_path)
    report = store.validate("runs.csv", record=True)
    assert [v.verdict for v in report][:5] == ["falsified", "falsified", "untested", "error", "unchecked"]
    assert files_of(tmp_path) == before
    store.validate("runs.csv", only="C01", record=True)
    assert [row["id"] for row in store.query("refuted claims")] == ["C01"]


@pytest.mark.parametrize("clause", ["loss > 4", "mean(loss) > 4", "loss > 40"])
def test_the_same_evidence_changes_nothing(project, tmp_path, clause):
    store = project(belief("C01", "supported", clause))
    rows = store.validate("runs.csv", record=True)["C01"].rows
    recorded = files_of(tmp_path)
    assert BAD.encode() in recorded.values()
    assert store.validate(record=True)["C01"].rows == rows  # not the kept copy as well
    (tmp_path / "runs.csv").rename(tmp_path / "renamed.csv")
    store.validate("renamed.csv", checks={"C01": {"falsified_when": clause.replace(" ", "")}}, record=True)
    (tmp_path / "renamed.csv").unlink()
    assert store.validate(record=True)["C01"].rows == rows  # now only the kept copy
    assert files_of(tmp_path) == recorded
    shutil.copytree(tmp_path / "ara", tmp_path / "elsewhere/ara")
    with epistemic.open(tmp_path / "elsewhere/ara") as uncached:
        uncached.validate(record=True)
    assert files_of(tmp_path / "elsewhere") == recorded


def test_only_new_files_are_counted(project, tmp_path):
    store = project(belief("C01", "supported"))
    store.validate(record=True)
    write(tmp_path, "more.csv", GOOD)
    report = store.validate(record=True)
    (effect,) = report.recorded.effects
    assert (report["C01"].verdict, effect.verdict, effect.resolves_as) == ("falsified", "survived", None)
    assert store.get(effect.node).fields["verdicts"][0]["trials"] == 2


def test_a_grown_log_does_not_falsify_twice(project, tmp_path):
    store = project(belief("H01", "active"))
    (first,) = store.validate(record=True).recorded.nodes
    write(tmp_path, "runs.csv", BAD + "3,3\n")
    (second,) = store.validate(record=True).recorded.nodes
    assert store.get("H01").status == "weakened"
    assert store.get(second).fields["verdicts"][0]["includes"] == [first]
    store.validate(checks={"H01": {"falsified_when": "loss > 2"}}, record=True)
    assert store.get("H01").status == "weakened"
    write(tmp_path, "runs.csv", BAD + "3,3\n4,8\n")
    store.validate(record=True)
    assert store.get("H01").status == "retired"


def test_a_second_falsification_points_to_resolve(project, tmp_path, cli):
    store = project(belief("C01", "supported"))
    assert "resolve" not in cli("validate", "--record").out
    write(tmp_path, "again.csv", WORSE)
    assert cli(*printed_command(cli("validate", "--record").out, "resolve")).code == 0
    assert (store.get("C01").status, contested(store)) == ("refuted", [])


def test_what_is_kept_is_what_was_judged(project, tmp_path, monkeypatch):
    store, add_dependents = project(belief("C01", "supported")), validation._add_dependents

    def while_the_run_goes_on(*arguments):
        write(tmp_path, "runs.csv", GOOD)
        add_dependents(*arguments)

    monkeypatch.setattr(validation, "_add_dependents", while_the_run_goes_on)
    (node,) = store.validate(record=True).recorded.nodes
    (file,) = store.get(node).fields["evidence_files"]
    assert files_of(tmp_path)[file["path"]] == BAD.encode()
    assert file["sha256"] == hashlib.sha256(BAD.encode()).hexdigest()


def test_a_clause_edited_meanwhile_is_not_judged_by_the_old_one(project, tmp_path, monkeypatch):
    store = project(belief("C01", "hypothesis"))
    edited = belief("C01", "hypothesis", "loss > 40")
    monkeypatch.setattr(
        validation, "_add_dependents", lambda *_: write(tmp_path, "ara/logic/claims.md", edited)
    )
    assert not store.validate(record=True).recorded.nodes
    assert store.get("C01").status == "hypothesis"


def test_standard_input_is_kept(project, tmp_path, cli):
    project(belief("C01", "supported"), runs=None)
    text = '\ufeff{"loss": 9, "by": "$7"}\r\n\r\n{"loss": 3}\r\n'
    reply = cli("validate", "-", "--only", "C01", "--record", "--json", stdin=text).json
    (path,) = reply["recorded"]["kept"]
    assert path.endswith("/stdin.jsonl")
    assert files_of(tmp_path)[path] == text.encode()


def test_evidence_in_the_ara_is_cited_where_it_lies(project, tmp_path):
    store = project(belief("C01", "supported"), runs=None)
    write(tmp_path, "ara/evidence/run #2, final.csv", BAD)
    recorded = store.validate(record=True).recorded
    assert recorded.kept == []
    assert store.get(recorded.nodes[0]).fields["evidence"] == ["evidence/run #2, final.csv"]


def test_large_evidence_leaves_its_hash_and_counterexamples(project, tmp_path, monkeypatch):
    monkeypatch.setattr(kept_evidence, "LARGEST_KEPT", 20)
    store = project(belief("C01", "supported", tested_on="**/*"), runs=BAD + "3,3\n" + "4,8\n" * 5)
    recorded = store.validate("runs.csv", record=True).recorded
    kept, (path,) = files_of(tmp_path), recorded.kept
    assert [json.loads(line)["line"] for line in kept[path].splitlines()] == [3, 5, 6, 7, 8, 9]
    digest = hashlib.sha256((tmp_path / "runs.csv").read_bytes()).hexdigest()
    assert store.get(recorded.nodes[0]).fields["evidence_files"][0]["sha256"] == digest
    assert "evidence-changed" not in [finding.code for finding in store.check()]
    store.validate("runs.csv", record=True)
    assert files_of(tmp_path) == kept


def test_a_dry_run_shows_the_diff(project, tmp_path, cli):
    project(belief("C01", "hypothesis"))
    before = files_of(tmp_path)
    assert "+- **Status**: refuted" in cli("validate", "--record", "--dry-run").out
    assert cli("validate", "--dry-run").code == 2
    assert files_of(tmp_path) == before


def test_a_narrower_scope_is_accepted_with_the_printed_command(project, tmp_path, cli):
    store = project(belief("C01", "hypothesis"), runs=DEEP)
    assert cli(*printed_command(cli("validate", "--ara", "ara").out, "validate")).code == 0
    assert (store.get("C01").holds_when, store.get("C01").status) == ("layers <= 24", "hypothesis")
    accepted = files_of(tmp_path)
    assert store.validate(record=True)["C01"].verdict == "survived"
    assert files_of(tmp_path) == accepted  # a scope is not tested by the rows that it was fitted to
    assert "no-proposal" in cli("validate", "--accept", "C01").err


def test_a_wider_scope_is_recorded_with_its_grounds(project):
    store = project(belief("C01", "supported", scope="layers <= 6"), runs=DEEP)
    (node,) = store.validate(accept="C01=layers").recorded.nodes
    assert store.get("C01").holds_when == "layers <= 24"
    assert store.get(node).fields["verdicts"][0]["trials"] == 6


def test_predictions_are_settled(project, tmp_path):
    store = project(belief("C01", "supported", None))
    prediction = {"op": "predict", "statement": "Low loss", "confidence": 0.7, "falsifier": "A high one"}
    clauses = [("loss > 4", "runs.csv"), ("loss > 10", "*.csv"), ("loss > 4", None), (None, None)]
    store.record([prediction | {"falsified_when": clause, "tested_on": on} for clause, on in clauses])
    assert [v.id for v in store.validate("runs.csv", record=True)] == ["C01", "P01", "P02", "P03"]
    assert [entry.status for entry in store.entries("predictions")] == [
        "refuted",
        "confirmed",
        "open",
        "open",
    ]
    settled = files_of(tmp_path)
    store.validate("runs.csv", only=["P01", "P02"], record=True)
    assert files_of(tmp_path) == settled


def test_a_store_records_too(project, tmp_path, store_url):
    project(belief("C01", "hypothesis"))
    with epistemic.open(store_url, create=True) as store:
        store.import_ara("ara")
        assert store.validate("runs.csv", record=True).recorded.nodes
        assert not store.validate("runs.csv", record=True).recorded.nodes
        store.export(tmp_path / "out/ara")
        assert store.get("C01").status == "refuted"
    assert BAD.encode() in files_of(tmp_path / "out").values()


@pytest.mark.parametrize(
    ("name", "again"),
    [
        ("runs.csv", "Sweep of March\r\n\r\nseed;loss\r\n1;3\r\n2;9\r\n3;8\r\n4;7\r\n5;6\r\n"),
        ("sorted.csv", "seed,loss\n1,3\n5,6\n4,7\n3,8\n2,9\n"),
        ("runs.jsonl", [{"loss": loss} for loss in (3, 9, 8, 7, 6)]),
    ],
)
def test_the_same_rows_saved_another_way_do_not_falsify_twice(project, tmp_path, name, again):
    store = project(belief("C01", "supported"), belief("H01", "active"), runs=BAD + "3,8\n4,7\n5,6\n")
    store.validate(record=True)
    effects = store.validate(write(tmp_path, name, again), only=["C01", "H01"], record=True).recorded.effects
    assert [(effect.change, effect.resolves_as) for effect in effects] == [(None, None)] * 2
    assert store.get("H01").status == "weakened"


def test_two_copies_in_one_run_count_once(project, tmp_path):
    store = project(belief("C01", "supported"))
    write(tmp_path, "runs (1).csv", BAD)
    (node,) = store.validate(record=True).recorded.nodes
    assert store.get(node).fields["result"] == "C01 falsified: 1 counterexample in 2 trials."
    assert not store.validate(record=True).recorded.nodes


@pytest.mark.parametrize("clause", ["loss > 4", "max(loss) > 4"])
def test_evidence_that_was_misread_is_heard_again(project, clause):
    store = project(belief("C01", "supported", clause), runs="seed;loss\n1;1,234\n")
    assert store.validate(record=True)["C01"].verdict == "survived"
    assert store.validate(record=True, decimal=".").recorded.effects[0].change == "contested"
    for decimal in (".", None):
        assert not store.validate(record=True, decimal=decimal).recorded.nodes


@pytest.mark.parametrize(("rows", "status"), [("0.3,0.2\n", "hypothesis"), ("0.3,0.2\n1,0\n", "refuted")])
def test_rounding_alone_refutes_nothing(project, rows, status):
    store = project(belief("C01", "hypothesis", "before - 0.1 != after"), runs="before,after\n" + rows)
    assert "mere rounding" in store.validate(record=True)["C01"].doubts[0]
    assert store.get("C01").status == status


def test_evidence_that_is_passed_over_is_recorded_by_the_printed_command(project, cli):
    store = project(belief("C01", "hypothesis", tested_on=None), belief("C02", "hypothesis", tested_on=None))
    text = cli("validate", "runs.csv", "--record").out
    assert "Nothing was recorded." in text
    cli(*printed_command(text, "validate"))
    assert len(store.query("refuted claims").rows) == 2


def test_a_reader_with_no_shell_is_given_the_operation_that_resolves(project, tmp_path):
    store = project(belief("C01", "supported"))
    store.validate(record=True)
    write(tmp_path, "again.csv", WORSE)
    store.record([json.loads(render_report(store.validate(record=True)).rpartition("settle it: ")[2])])
    assert store.get("C01").status == "refuted"


def test_a_respelt_clause_is_the_same_clause(project, tmp_path):
    store = project(belief("C01", "supported"))
    runs = write(tmp_path, "z.csv", "z\n" + "2\n" * 37)
    assert store.validate(runs, checks={"C01": {"falsified_when": "Z == 1.0"}}, record=True).recorded.nodes
    claims = tmp_path / "ara/logic/claims.md"
    claims.write_text(claims.read_text().replace("loss > 4", "z = 1"))
    assert store.query("what would falsify C01").rows[0]["trials"] == 37
    assert store.validate(runs, only="C01", record=True).recorded.nodes == []
