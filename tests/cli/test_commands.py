"""query, import, export and demo, as a user types them."""

import csv
import io
import shlex
import sys

from epistemic.cli.progress import ProgressLine

CLAIMS = "logic/claims.md"


def ids(outcome):
    return [row["id"] for row in outcome.json["rows"]]


def test_a_query_needs_no_quotes_and_no_flag(cli, example, monkeypatch):
    monkeypatch.chdir(example.parent)
    assert ids(cli("query", "refuted", "claims", "--json")) == ["C03", "C08"]


def test_csv_holds_rows_alone_and_cites_each(cli, example):
    out = cli("query", "refuted claims", "--ara", example, "--format", "csv").out
    rows = list(csv.DictReader(io.StringIO(out)))
    lines = (example / CLAIMS).read_text(encoding="utf-8").split("\n")
    assert [lines[int(row["line"]) - 1] for row in rows] == [f"## {r['id']}: {r['title']}" for r in rows]
    assert [row["file"] for row in rows] == [CLAIMS] * 2


def test_show_gives_fields_and_links_both_ways(cli, example):
    lines = [" ".join(line.split()) for line in cli("query", "show C06", "--ara", example).out.split("\n")]
    assert lines[0] == "C06 QK-norm keeps attention logits small"
    assert "tags: attention, qk-norm" in lines
    assert "depends on C05 The logits grow because queries and keys grow" in lines
    assert "premise of C08 QK-norm makes warmup unnecessary" in lines


def test_a_slip_is_underlined_even_after_wide_characters(cli, example):
    code, out, err = cli("query", 'claims about "茶" depend on C6O', "--ara", example)
    assert (code, out) == (2, "")
    assert err.split("\n")[:2] == ['claims about "茶" depend on C6O', " " * 28 + "^^^"]
    assert "C06" in err


def test_a_terminal_gets_colour_and_cut_titles_and_a_pipe_neither(cli, make_ara, monkeypatch):
    title = "Tea cools " * 12 + "slowly"
    arguments = "query", "claims", "--ara", make_ara({CLAIMS: f"## C01: {title}\n- **Status**: refuted\n"})
    monkeypatch.setenv("COLUMNS", "50")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    piped = cli(*arguments).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    coloured = cli(*arguments).out
    monkeypatch.setenv("NO_COLOR", "1")
    colourless = cli(*arguments).out
    assert title in piped and "\x1b" not in piped + colourless
    assert "\x1b[31mrefuted" in coloured
    assert "…" in colourless and max(map(len, colourless.split("\n"))) <= 50


def test_json_is_one_line_whatever_the_text(cli, make_ara):
    statement = "茶 a\x9bb\u2028c"
    ara = make_ara({CLAIMS: f"## C01: Tea\n- **Statement**: {statement}\n"})
    outcome = cli("query", "claims with statement", "--ara", ara, "--json")
    assert outcome.out.rstrip("\n").isprintable() and "茶" in outcome.out
    assert outcome.json["rows"][0]["statement"] == statement


def test_the_environment_names_the_store_unless_ara_does(cli, example, make_ara, tmp_path, monkeypatch):
    monkeypatch.setenv("EPISTEMIC_STORE", str(tmp_path / "store.db"))
    assert cli("import", make_ara({CLAIMS: "## C77: Tea\n"}), "--json").json == {"diagnostics": []}
    assert ids(cli("query", "claims", "--json")) == ["C77"]
    assert ids(cli("query", "claims limit 1", "--ara", example, "--json")) == ["C01"]


def test_import_replaces_only_when_told_to(cli, example, make_ara, tmp_path):
    where = "--store", tmp_path / "store.db", "--name", "study"
    other = make_ara({CLAIMS: "## C77: Tea\n"})
    assert cli("import", example, *where).code == 0
    assert cli("import", other, *where).code == 2
    assert cli("import", other, *where, "--replace").code == 0
    assert ids(cli("query", "claims", *where, "--json")) == ["C77"]


def test_importing_what_is_not_there_leaves_no_store(cli, tmp_path):
    assert cli("import", tmp_path / "missing", "--store", tmp_path / "store.db").code == 2
    assert not (tmp_path / "store.db").exists()


def test_export_takes_a_selection_and_underlines_a_slip_in_it(cli, example, tmp_path):
    dest = tmp_path / "slice.zip"
    assert "^^^^^" in cli("export", dest, "--ara", example, "--select", "refuted clams").err
    assert cli("export", dest, "--ara", example, "--select", "claims where id = C03", "--canonical").code == 0
    assert ids(cli("query", "claims", "--ara", dest, "--json")) == ["C01", "C03"]


def test_the_demo_answers_and_without_a_terminal_ends(cli):
    code, out, err = cli("demo")
    assert (code, err) == (0, "")
    assert "C09 inconclusive" in out
    assert out.endswith("5 claims: 3 directly, 2 through others\n")


def test_the_demo_copies_itself_but_never_over_anything(cli, tmp_path):
    assert ids(cli("demo", tmp_path / "play", "--json")) == ["C07", "C08", "C09", "C10", "C11"]
    assert sorted(path.name for path in (tmp_path / "play").iterdir()) == ["ara", "new_runs.csv", "world"]
    (tmp_path / "play/ara" / CLAIMS).write_text("mine")
    assert cli("demo", tmp_path / "play").code == 2
    assert (tmp_path / "play/ara" / CLAIMS).read_text() == "mine"


def test_progress_shows_only_for_long_work_in_a_terminal(capsys, monkeypatch):
    def drawn(patience):
        monkeypatch.setattr("epistemic.cli.progress._DELAY", patience)
        line = ProgressLine()
        line("reading", 1, 4)
        if line._timer and not patience:
            line._timer.join()
        line.clear()
        return capsys.readouterr().err

    assert drawn(patience=0) == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert drawn(patience=60) == ""
    assert drawn(patience=0).endswith(" 25% reading\r\r\x1b[K\r")


def test_a_dest_named_like_a_page_is_one(cli, example, tmp_path):
    assert cli("export", tmp_path / "page.html", "--ara", example).code == 0
    assert "QK-norm" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_query_help_gives_queries_that_run(cli, example):
    rows = cli("query", "help", "--ara", example, "--json").json["rows"]
    assert {cli("query", row["query"], "--ara", example).code for row in rows} == {0}


def test_a_list_of_words_goes_on_after_an_option(cli, example):
    assert ids(cli("query", "refuted", "claims", "--ara", example, "limit", "1", "--json")) == ["C03"]
    revised = cli("revise", "C11", "--because", "N08", "status=testing", "--ara", example, "--dry-run")
    assert "+- **Status**: testing" in revised.out


def test_the_first_step_that_init_suggests_works(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in ("my study", "ara"):
        step = cli("init", path).out.partition("Begin with: epistemic ")[2]
        assert cli(*shlex.split(step)).out == "N01\n"


def test_a_draft_does_not_cost_the_junit_report(cli, example, monkeypatch):
    monkeypatch.chdir(example.parent)
    assert "falsified_when" in cli("validate", "new_runs.csv", "--draft", "-", "--junit", "report.xml").out
    assert "<failure" in (example.parent / "report.xml").read_text(encoding="utf-8")


def test_a_brief_counts_the_warnings_that_it_leaves_out(cli, make_ara):
    broken = {f"trace/sessions/2026-01-{day}_001.yaml": 'a: "b "c"\n' for day in range(10, 22)}
    assert "… and 2 more" in cli("brief", "--ara", make_ara({CLAIMS: "## C01: Tea\n", **broken})).err
