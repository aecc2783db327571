"""Whoever is sent an ARA is told how to test it again."""

import shlex

import pytest

CLAIMS = """## C01: The loss stays low
- **Statement**: The loss stays under 4.
- **Status**: hypothesis
- **Falsified when**: `loss > 4`
- **Tested on**: `runs.csv`
"""


@pytest.fixture
def sent(make_ara, cli, tmp_path, monkeypatch):
    """An archive of an ARA that was tested twice on a growing file, which stayed behind."""
    ara = make_ara({"logic/claims.md": CLAIMS})
    for rows in ("loss\n1\n", "loss\n1\n2\n"):
        (ara.parent / "runs.csv").write_text(rows)
        assert cli("validate", "--record", "--ara", ara).code == 0
    (elsewhere := tmp_path / "their desk").mkdir()
    monkeypatch.chdir(elsewhere)
    cli("export", "sent.zip", "--ara", ara)
    return "sent.zip"


def test_the_notes_lead_from_an_archive_to_the_last_recorded_verdict(sent, cli):
    (note,) = cli("validate", "--ara", sent, "--json").json["diagnostics"]
    assert note["code"] == "kept-evidence" and "export" in note["hint"]
    cli("export", "ara", "--ara", sent)
    (note,) = cli("validate", "--json").json["diagnostics"]
    (verdict,) = cli("validate", *shlex.split(note["hint"].partition(": ")[2]), "--json").json["verdicts"]
    assert (verdict["verdict"], verdict["trials"]) == ("survived", 2)


def test_there_is_no_note_if_the_files_are_found(sent, cli, tmp_path):
    (tmp_path / "their desk/runs.csv").write_text("loss\n3\n")
    assert cli("validate", "--ara", sent, "--json").json["diagnostics"] == []


def test_an_id_in_place_of_a_file_is_pointed_to_only(example, cli):
    refused = cli("validate", "c7", "--ara", example)
    assert refused.code == 2 and "--only c7" in refused.err
