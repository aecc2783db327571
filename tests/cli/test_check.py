import pytest


@pytest.fixture
def check(cli, example, monkeypatch):
    monkeypatch.chdir(example.parent)
    return lambda *args: cli("check", *args)


@pytest.fixture
def add(example):
    """Puts text at the top of claims.md, which shifts every line."""

    def run(text):
        claims = example / "logic/claims.md"
        claims.write_bytes(text.encode() + b"\n" + claims.read_bytes())

    return run


def test_warnings_fail_only_when_strict(check, add):
    assert check("--strict") == (0, "No findings.\n", "")
    add("## C12: Tea cools")
    assert (check().code, check("--strict").code) == (0, 1)
    assert "logic/claims.md:1: warning missing-scope: C12" in check().out
    assert check("--strict", "--ignore", "missing-scope,missing-falsifier", "--json").json == {
        "diagnostics": []
    }
    add("## C12: Again")
    assert check().code == 1


def test_a_mistyped_code_is_refused(check):
    code, _, err = check("--ignore", "missing-scoop")
    assert (code, "Did you mean missing-scope?" in err) == (2, True)


@pytest.mark.parametrize("written_by", ["--write-baseline", "--json"])
def test_a_baseline_excuses_only_what_it_knew(check, add, example, written_by):
    add("## C01: Tea cools")
    if written_by == "--json":
        (example.parent / "known.json").write_text(check("--json").out, "utf-16")
    else:
        assert check("--write-baseline", "known.json").code == 0
    add("\n\n")
    assert check("--strict", "--baseline", "known.json")[:2] == (
        0,
        "No new findings; 3 known in known.json.\n",
    )
    add("## C01: And again")
    reply = check("--baseline", "known.json", "--json")
    assert (reply.code, len(reply.json["diagnostics"])) == (1, 3)


@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
def test_another_file_is_no_baseline(check, example, option):
    before = (example / "PAPER.md").read_bytes()
    assert check(option, "ara/PAPER.md", "--json").json["error"]["code"] == "invalid-baseline"
    assert (example / "PAPER.md").read_bytes() == before


def test_root_tells_a_false_source_from_one_out_of_reach(check, add, example):
    add("## C12: Tea\n- **Status**: withdrawn\n- **Sources**: [x ← new_runs.csv:1 «no such column»]")
    assert [found["code"] for found in check("--json").json["diagnostics"]] == ["external-source"]
    assert check("--strict").code == 0
    assert [found["code"] for found in check("--json", "--root", ".").json["diagnostics"]] == [
        "quote-not-found"
    ]
    assert check("--root", "nowhere").code == 2
