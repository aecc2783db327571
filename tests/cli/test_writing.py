import json

import pytest


def test_from_an_empty_folder_to_a_refutation(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("init").code == 0
    assert (
        cli("log", "experiment", "Timed a cup", "--result", "Ten degrees.", "--set", "cups=3").out == "N01\n"
    )
    assert cli("observe", "Lids seem to help.", "--bound-to", "N01").out == "O01\n"
    claim = ("--statement", "A lid helps.", "--conditions", "Cups.", "--falsification", "No gap.")
    assert cli("crystallize", "O01", "--signal", "empirical-resolution", *claim).out == "C01\n"
    assert cli("revise", "C01", "status=testing", "tags=heat", "tags=lids", "--because", "N01").code == 0
    assert "+- **Status**: refuted" in cli("refute", "C01", "--because", "N01", "--dry-run").out
    assert cli("query", "testing claims tagged lids", "--json").json["rows"][0]["id"] == "C01"
    assert cli("refute", "C01", "--because", "N01", "--json").json["ids"] == ["C01"]
    assert cli("check", "--strict").code == 0
    assert cli("init", "--json").json["error"]["code"] == "dest-not-empty"


OBSERVE = json.dumps({"op": "observe", "content": "Café"})


@pytest.mark.parametrize(
    "text",
    [f"[{OBSERVE}, {OBSERVE}]", f"{OBSERVE}\n\n{OBSERVE}\n", f"\ufeff[\r\n{OBSERVE},\r\n{OBSERVE}]\r\n"],
)
def test_a_batch_as_people_save_it(cli, example, text):
    assert len(cli("record", "-", "--ara", example, "--json", stdin=text).json["ids"]) == 2


@pytest.mark.parametrize(
    ("data", "code", "line"),
    [
        (f"[{OBSERVE},\n]", "invalid-json", 2),
        ('{"op": "observe", "content": "a", "content": "b"}', "invalid-json", 1),
        ("[" * 100_000, "invalid-json", 1),
        (b'\n["caf\xe9"]', "not-utf8", 2),
        (" ", "invalid-batch", None),
        ("[7]", "invalid-operation", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_batch_says_where(cli, example, data, code, line):
    outcome = cli("record", "-", "--ara", example, "--json", stdin=data)
    assert (outcome.code, outcome.json["error"]["code"], outcome.json["error"].get("line")) == (2, code, line)


def test_an_archive_is_read_only(cli, example, tmp_path):
    cli("export", tmp_path / "ara.zip", "--ara", example)
    assert cli("observe", "x", "--ara", tmp_path / "ara.zip", "--json").json["error"]["code"] == "read-only"
