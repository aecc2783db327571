import json


def test_the_brief_as_text_and_json(cli, example):
    reply = cli("brief", "--ara", example, "--tokens", 500, "--about", "warmup", "--json").json
    assert len(reply["text"]) <= 2000 and "N09" in reply["ids"]
    assert cli("brief", "--ara", example, "--tokens", 500, "--about", "warmup").out == reply["text"] + "\n"


def test_a_budget_must_be_positive(cli, example):
    outcome = cli("brief", "--ara", example, "--tokens", 0, "--json")
    assert (outcome.code, outcome.json["error"]["code"]) == (2, "bad-budget")


def test_it_follows_the_folder_and_stays_text(cli, example):
    cli("brief", "--ara", example)
    with (example / "logic/claims.md").open("a", encoding="utf-8") as claims:
        claims.write("\n## C12: Now in \x1b[31mred\n- **Status**: hypothesis\n")
    out = cli("brief", "--ara", example).out
    assert "C12 [hypothesis" in out and "\x1b" not in out


def test_what_could_not_be_read_is_told(cli, make_ara):
    ara = make_ara({"trace/exploration_tree.yaml": 'tree:\n  - id: N01\n    title: "unclosed\n'})
    assert "invalid-yaml" in cli("brief", "--ara", ara).err


def test_what_is_recorded_reaches_the_brief(cli, example):
    will = {
        "op": "handoff",
        "hypothesis": "Depth matters.",
        "next_tries": ["48 layers"],
        "ruled_out": ["The data"],
    }
    bet = {
        "op": "predict",
        "statement": "It diverges.",
        "confidence": 0.7,
        "falsifier": "It trains.",
        "basis": ["C07"],
    }
    assert cli("record", "-", "--ara", example, stdin=json.dumps([will, bet])).code == 0
    text = cli("brief", "--ara", example).out
    assert text.startswith("## Last handoff\nN11 ") and "Try next: 48 layers" in text
    assert "P01 [prediction, 0.7] It diverges." in text and "Run more seeds" in text
