"""An ARA in a store or an archive is judged on the evidence that it holds."""

import pytest

import epistemic


def claims(tested_on, clause="loss > 4"):
    return (
        "## C01: The loss stays low\n- **Statement**: The loss stays under 4.\n- **Status**: hypothesis\n"
        f"- **Falsified when**: `{clause}`\n- **Tested on**: `{tested_on}`\n"
    )


@pytest.fixture(params=["archive", "store"])
def pack(request, cli, tmp_path, monkeypatch):
    """Packs an ARA, moves to an empty folder, and gives the options that name it."""

    def packed(ara):
        (desk := tmp_path / "desk").mkdir()
        monkeypatch.chdir(desk)
        if request.param == "archive":
            assert cli("export", "lab.zip", "--ara", ara).code == 0
            return "--ara", "lab.zip"
        assert cli("import", ara, "--store", "lab.db", "--name", "lab").code == 0
        return "--store", "lab.db"

    return packed


@pytest.mark.parametrize("tested_on", ["runs.csv", "evidence", "*.csv", "**/*.csv", "ara/evidence/runs.csv"])
def test_a_held_counterexample_falsifies(tested_on, make_ara, pack, cli):
    where = pack(make_ara({"logic/claims.md": claims(tested_on), "evidence/runs.csv": "loss\n1\n9\n"}))
    reply = cli("validate", *where, "--json")
    (verdict,) = reply.json["verdicts"]
    assert (reply.code, verdict["trials"], reply.json["diagnostics"]) == (1, 2, [])
    assert verdict["first"] == {"file": "<lab>/evidence/runs.csv", "line": 3}


@pytest.mark.parametrize(
    ("name", "rows", "trials"),
    [("runs.csv", "1\n9\n", 2), ("runs.csv", "1\n9\n2\n", 3), ("runs.csv", "2\n", 3), ("new.csv", "2\n", 3)],
)
def test_a_working_copy_counts_once_and_hides_nothing(name, rows, trials, make_ara, pack, cli, tmp_path):
    where = pack(make_ara({"logic/claims.md": claims("*.csv"), "evidence/runs.csv": "loss\n1\n9\n"}))
    (tmp_path / "desk" / name).write_text(f"loss\n{rows}")
    (verdict,) = cli("validate", *where, "--json").json["verdicts"]
    assert (verdict["trials"], verdict["counterexamples"]) == (trials, 1)


def test_held_folders_of_runs_are_joined(make_ara, pack, cli):
    files = {"logic/claims.md": claims("runs", 'run = "b" and lr > 1 but loss > 4')}
    for run in "ab":
        files[f"evidence/runs/{run}/.hydra/config.yaml"] = "lr: 2\n"
        files[f"evidence/runs/{run}/metrics.json"] = '{"loss": 9}'
    (verdict,) = cli("validate", *pack(make_ara(files)), "--json").json["verdicts"]
    assert (verdict["trials"], verdict["counterexamples"]) == (1, 1)


@pytest.mark.parametrize(("link", "tested_on"), [("more.csv", "*.csv"), ("more", "runs.csv`, `more/*.csv")])
def test_evidence_behind_a_link_is_an_error(link, tested_on, make_ara, pack, cli):
    ara = make_ara({"logic/claims.md": claims(tested_on), "evidence/runs.csv": "loss\n1\n"})
    (ara / "evidence" / link).symlink_to("../../elsewhere")
    reply = cli("validate", *pack(ara), "--json")
    (error,) = (found for found in reply.json["diagnostics"] if found["code"] == "packed-evidence")
    assert reply.code == 2 and f"evidence/{link}" in error["message"]


def test_held_evidence_is_recorded_once_in_a_confined_store(make_ara, store_url, tmp_path):
    ara = make_ara({"logic/claims.md": claims("evidence"), "evidence/runs.csv": "loss\n1\n"})
    (desk := tmp_path / "desk").mkdir()
    with epistemic.open(store_url, create=True) as store:
        store.import_ara(ara)
        assert store.validate(record=True, within=desk).recorded.nodes == ["N01"]
        again = store.validate(record=True, within=desk)
        assert (again["C01"].trials, again.recorded.nodes, store.get("C01").status) == (1, [], "testing")
