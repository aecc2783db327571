import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import epistemic

CLAIM = "## C01: Low loss\n- **Status**: testing\n- **Falsified when**: `{}`\n- **Tested on**: `{}`\n"
TRAIN = "open('r.csv', 'w').write('loss\\n' + open('loss').read() + '\\n'); open('ran', 'a').write('x')"


@pytest.fixture
def ara(make_ara, monkeypatch):
    folder = make_ara({"logic/claims.md": CLAIM.format("loss > 4", "*.csv")})
    monkeypatch.chdir(folder.parent)
    Path("loss").write_text("3")
    return folder


def run(cli, code, *options, arguments=()):
    return cli("run", "--outputs", "*.csv", "--json", *options, "--", sys.executable, "-c", code, *arguments)


def fields(ara, id):
    with epistemic.open(ara) as store:
        return store.get(id).fields


def test_arguments_hashes_and_verdicts_are_logged(ara, cli):
    words = ["010", "1.10", "true", "", "--", "$(touch x); *", "a\nb"]
    reply = run(cli, TRAIN, arguments=words).json
    node = fields(ara, reply["id"])
    assert node["command"][3:] == words and not Path("x").exists()
    assert node["outputs"][0]["sha256"] == hashlib.sha256(b"loss\n3\n").hexdigest()
    assert [verdict["verdict"] for verdict in reply["verdicts"]] == ["survived"]


def test_a_file_from_an_earlier_run_is_not_judged(ara, cli):
    Path("r.csv").write_text("loss\n3\n")
    done = run(cli, "pass", "--strict")
    assert (done.code, done.json["verdicts"], done.json["diagnostics"][0]["code"]) == (2, [], "no-output")


def test_a_failed_command_is_logged_and_supports_nothing(ara, cli):
    done = run(cli, TRAIN + "; exit(3)", "--record")
    assert (done.code, done.json["recorded"], fields(ara, done.json["id"])["exit_code"]) == (3, None, 3)


def test_a_secret_is_not_recorded_and_comes_back_in_a_repeat(ara, cli, monkeypatch):
    monkeypatch.setenv("LAB_TOKEN", "first-made-up")
    id = run(cli, "import sys; open('got', 'w').write(sys.argv[1])", arguments=["k=first-made-up"]).json["id"]
    assert not any(b"first-made-up" in path.read_bytes() for path in ara.rglob("*") if path.is_file())
    monkeypatch.setenv("LAB_TOKEN", "second-made-up")
    cli("reproduce", id, "--yes")
    assert Path("got").read_text() == "k=second-made-up"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PGPASSWORD", "made-up-word"),
        ("GH_PAT", "made-up-word"),
        ("DATABASE_URL", "pg://me:made-up-word@db/x"),
    ],
)
def test_other_secrets_are_kept_out_of_the_command_and_the_title(ara, cli, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    id = run(cli, "pass", "--title", f"With {value}", arguments=[value]).json["id"]
    assert fields(ara, id)["variables"] == [name]
    assert not any(b"made-up-word" in path.read_bytes() for path in ara.rglob("*") if path.is_file())


def test_a_repeat_needs_consent_and_reports_a_changed_verdict(ara, cli):
    verdict_node = run(cli, TRAIN, "--record").json["recorded"]["nodes"][0]
    asked = cli("reproduce", verdict_node, stdin="y\n")
    assert (asked.code, Path("ran").read_text()) == (2, "x") and "r.csv" in asked.out
    assert cli("reproduce", "C01", "--yes", "--json").json["repeats"][0]["outputs_agree"]
    Path("loss").write_text("5")
    done = cli("reproduce", "C01", "--yes")
    assert (done.code, Path("ran").read_text()) == (1, "xxx")
    assert "C01 went from survived to falsified" in done.out


def test_a_command_that_is_text_is_never_run(ara, cli):
    id = cli("log", "experiment", "By hand", "--set", "command=touch x").out.strip()
    assert "not a list" in cli("reproduce", id, "--yes").err and not Path("x").exists()


def test_only_changes_to_the_code_make_the_tree_dirty(ara, cli):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    Path(".gitignore").write_text("*\n!loss\n!*.csv\n!ara/\n!ara/**\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "start"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    run(cli, TRAIN)
    assert fields(ara, run(cli, TRAIN).json["id"])["git_dirty"] is False
    Path("loss").write_text("2")
    assert fields(ara, run(cli, TRAIN).json["id"])["git_dirty"] is True


@pytest.mark.slow
def test_output_streams_and_an_interrupted_run_is_logged(ara):
    code = "import time; print('started', flush=True); time.sleep(30)"
    command = [sys.executable, "-m", "epistemic", "run", "--", sys.executable, "-c", code]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"started\n"
        os.kill(process.pid, signal.SIGINT)
        assert process.wait(20) == 130
    assert fields(ara, "N01")["exit_code"] == 130


@pytest.mark.slow
def test_a_test_suite_falsifies_a_claim(ara, cli):
    (ara / "logic/claims.md").write_text(
        CLAIM.format('name contains "trip" but outcome != "passed"', "t.xml")
    )
    Path("test_it.py").write_text("def test_round_trip():\n    assert False\n")
    suite = [sys.executable, "-m", "pytest", "--junitxml=t.xml", "test_it.py"]
    done = cli("run", "--outputs", "t.xml", "--record", "--json", "--", *suite)
    assert (done.code, done.json["recorded"]["effects"][0]["verdict"]) == (1, "falsified")


def test_the_api_runs_a_command_and_records_its_verdicts(ara):
    Path("loss").write_text("5")
    with epistemic.open(ara) as store:
        done = store.run([Path(sys.executable), "-c", TRAIN], title="Seed 3", outputs="*.csv", record=True)
        assert (done.exit_code, [output["path"] for output in done.outputs]) == (0, ["r.csv"])
        assert done.report["C01"].verdict == "falsified"
        assert (store.get(done.id).title, store.get("C01").status) == ("Seed 3", "refuted")


@pytest.mark.parametrize("command", ["touch ran", []])
def test_the_api_refuses_a_command_that_is_no_list_of_arguments(ara, command):
    with epistemic.open(ara) as store:
        with pytest.raises(epistemic.EpistemicError) as refusal:
            store.run(command)
        assert refusal.value.code == "usage" and not store.query("nodes").rows


def test_the_api_repeats_a_command_only_when_told_to(ara):
    with epistemic.open(ara) as store:
        first = store.run([sys.executable, "-c", TRAIN], outputs=[Path("r.csv")])
        listed = store.reproduce("C01")
        assert [each.node.id for each in listed.commands] == [first.id]
        assert (listed.repeats, listed.agrees, Path("ran").read_text()) == ([], False, "x")

        assert store.reproduce("C01", yes=True).agrees
        Path("loss").write_text("5")
        (repeat,) = store.reproduce(first.id, yes=True).repeats
        assert (repeat.of, repeat.verdicts_agree, Path("ran").read_text()) == (first.id, False, "xxx")
        assert store.get("C01").status == "testing"
