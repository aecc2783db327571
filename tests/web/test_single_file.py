import re

import pytest

from epistemic.web import single_file
from tests.web.page_text import chain


@pytest.fixture
def export(cli, tmp_path):
    def run(ara, *options):
        outcome = cli("export", tmp_path / "page.html", "--html", "--ara", ara, "--json", *options)
        assert outcome.code == 0, outcome.out
        return (tmp_path / "page.html").read_text(), outcome.json["diagnostics"]

    return run


def test_it_names_nothing_to_fetch_and_not_its_folder(export, example):
    page, warnings = export(example)
    assert warnings == []
    assert {address[:1] for address in re.findall(r'(?:src|href)="(?!data:)([^"]*)', page)} == {"#"}
    assert str(example.parent) not in page


def test_a_slice_tells_nothing_of_the_rest(export, example):
    page, _ = export(example, "--select", "claims where id = C02")
    assert 'data-entry="C01"' in page
    assert "One learning rate suits" not in page


def test_a_personal_path_is_warned_of(export, make_ara):
    claims = "# Claims\n\n## C01: A\n- **Proof**: `/home/someone/runs/a.csv`\n"
    _, warnings = export(make_ara({"logic/claims.md": claims, "src/unshown.py": "'/home/other/x'"}))
    assert [(w["code"], w["file"], w["line"]) for w in warnings] == [("personal-path", "logic/claims.md", 3)]


def test_what_is_left_out_is_said(export, marked_up, monkeypatch):
    monkeypatch.setattr(single_file, "MOST_ENTRIES", 3)
    monkeypatch.setattr(single_file, "MOST_FIGURE_BYTES", 10)
    page, warnings = export(marked_up)
    assert [w["file"] for w in warnings if w["code"] == "page-partial"] == [None, "evidence/figures/plot.svg"]
    assert "base64" not in page


def test_a_page_that_cannot_hold_all_is_filled_and_tells_its_reader(export, make_ara, monkeypatch):
    monkeypatch.setattr(single_file, "MOST_CLAIMS", 5)
    monkeypatch.setattr(single_file, "MOST_ENTRIES", 25)
    page, _ = export(make_ara({"logic/claims.md": chain(30)}))
    assert re.findall(r'data-entry="C(\d+)"', page) == [str(n) for n in range(6, 31)]
    assert "This page holds 25 of 30 entries. It leaves out 5 claims." in page


def test_it_never_overwrites_or_writes_into_the_ara(cli, example, tmp_path):
    (tmp_path / "page.html").write_text("mine")
    for dest, code in ((tmp_path / "page.html", "dest-not-empty"), (example / "page.html", "dest-in-ara")):
        assert cli("export", dest, "--html", "--ara", example, "--json").json["error"]["code"] == code
    assert (tmp_path / "page.html").read_text() == "mine"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ls20", "nanogpt", "ara-of-ara"])
def test_every_entry_of_a_real_ara_is_there(export, shared, cli, name):
    page, _ = export(shared / "aras" / name)
    rows = cli("query", "entries", "--ara", shared / "aras" / name, "--json").json["rows"]
    assert page.count("<article ") == len(rows)
