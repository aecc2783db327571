import pytest

from epistemic.agent.notes_to_batch import MAX_NOTES_BYTES, MAX_TURNS

NOTES = "Ran 48 layers at 0.01: it diverged. Perhaps depth matters."
BATCH = [
    {"op": "log", "type": "experiment", "title": "48 layers at 0.01", "result": "It diverged."},
    {"op": "observe", "content": "Perhaps depth matters.", "bound_to": ["$1"]},
]


@pytest.fixture(autouse=True)
def project(example, monkeypatch):
    monkeypatch.chdir(example.parent)
    (example.parent / "notes.md").write_text(NOTES, encoding="utf-8-sig")


def test_the_batch_is_mended_shown_and_written_only_by_the_person(cli, claude, example, files):
    before = files(example)
    claude.says(("propose", {"operations": [BATCH[0] | {"provenance": "user"}]}))
    claude.says(("propose", {"operations": BATCH}))
    code, out, _ = cli("record", "--from", "notes.md", "--out", "batch.json")
    assert f"<data>\n{NOTES}\n</data>" in claude.heard(0) and "not-a-person" in claude.heard(1)
    assert code == 0 and "48 layers at 0.01" in out and "\n+" in out and files(example) == before
    assert len(cli("record", "batch.json", "--json").json["ids"]) == 2


def test_a_batch_in_parts_is_asked_for_whole(cli, claude):
    claude.says("Here is what I would record.")
    claude.says(("propose", {"operations": BATCH[:1]}), ("propose", {"operations": BATCH[:1]}))
    claude.says(("propose", {"operations": BATCH}))
    assert cli("record", "--from", "-", "--json", stdin=NOTES).json["operations"] == BATCH


def test_nothing_new_is_an_answer(cli, claude):
    claude.says(("propose", {"operations": []}))
    assert "nothing new" in cli("record", "--from", "notes.md").out


def test_it_gives_up_with_the_last_refusal(cli, claude, example):
    for _ in range(MAX_TURNS):
        claude.says(("propose", {"operations": [{"op": "delete"}]}))
    error = cli("record", "--from", "notes.md", "--out", "batch.json", "--json").json["error"]
    assert error["code"] == "no-proposal" and "no-delete" in error["hint"]
    assert not (example.parent / "batch.json").exists()


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b" \n", "no-notes"),
        (NOTES.encode("utf-16"), "not-utf8"),
        (NOTES.encode("utf-16-le"), "no-notes"),
        (b"x" * (MAX_NOTES_BYTES + 1), "past-limit"),
    ],
    ids=["blank", "utf-16", "nulls", "long"],
)
def test_unusable_notes_are_not_sent(cli, claude, data, code):
    assert cli("record", "--from", "-", "--json", stdin=data).json["error"]["code"] == code
    assert claude.requests == []


@pytest.mark.parametrize(
    ("arguments", "code"),
    [(["--from", "notes.md"], "no-key"), ([], "usage"), (["a.json", "--from", "notes.md"], "usage")],
)
def test_refusals(cli, arguments, code):
    assert cli("record", *arguments, "--json").json["error"]["code"] == code


def test_a_null_character_is_named_with_its_line(cli):
    error = cli("record", "--from", "-", "--json", stdin=b"Ran it.\nIt \0diverged.").json["error"]
    assert ("null character" in error["message"], error["line"]) == (True, 2)


def test_after_a_cut_off_reply_a_shorter_batch_is_asked_for(cli, claude):
    claude.is_cut_off(("propose", {"operations": BATCH}))
    claude.says(("propose", {"operations": BATCH}))
    assert cli("record", "--from", "notes.md", "--json").json["operations"] == BATCH
    assert NOTES in claude.heard() and "cut off" in claude.heard()
