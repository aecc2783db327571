import pytest

import epistemic
from epistemic.audit.quote_verification import check_source

TREE = """\
tree:
  - id: N01
    result: >
      The **loss** fell from 3.28 to -0.5 after
      1420 steps, so `lr` <= 0.01 was “safe”.
    children:
      - id: N02
        result: "It didn't boil: 盖上杯盖以后更慢"
"""
LOG = "".join(f"run {number} ended\n" for number in range(1, 100))
FILES = {
    "trace/exploration_tree.yaml": TREE,
    "logic/claims.md": "".join(f"## C{n:02}: Tea\n- **Statement**: Cup number {n}.\n" for n in range(1, 60)),
    "evidence/tables/notes.md": "# Notes\n> Lids [slow](http://a.example/b) the\n> cooling &amp; save gas.\n",
    "evidence/run log.txt": LOG.replace("\n", "\r\n"),
    "evidence/plot.png": b"\x89PNG\0",
}


@pytest.fixture
def check(make_ara):
    def run(source, root=None):
        with epistemic.open(make_ara(FILES, "repo/ara")) as store:
            store.workspace.root = root and str(root)
            with store.workspace.reading() as view:
                return check_source(view, source)

    return run


@pytest.mark.parametrize(
    ("outcome", "sources"),
    {
        "verified": [
            "x ← trace/exploration_tree.yaml:N01 «the loss fell from 3.28 to −0.5 after 1420 steps» [result]",
            'x ← trace:N1 «The loss ... 1420 steps … lr ≤ 0.01 was "safe"»',
            "x <- `ara/trace/exploration_tree.yaml#N01` «fell from 3.2…»",
            'x ← trace:N02 "It didn’t boil" [result]',
            "x ← N02 «杯盖以后»",
            "x ← trace:N01/N02 «didn't boil»",
            "x ← trace/exploration_tree.yaml node N02 «didn't boil»",
            "x ← logic/claims.md#C05 «**Statement**: Cup number 5»",
            "x ← logic/claims.md:100 «Cup number 50»",
            "x ← ../evidence/tables/notes.md#notes «Lids slow the cooling & save gas»",
            "x ← notes.md:2 «slow the cooling»",
            "x ← `evidence/run log.txt:50-52` «run 50 ended ... run 52»",
        ],
        "not-found": [
            "x ← trace:N01 «0 steps»",
            "x ← trace:N01 «from 3.2 to»",
            "x ← trace:N01 «3.28 to 0.5»",
            "x ← trace:N01 «lr >= 0.01»",
            "x ← trace:N01 «1420 steps ... the loss»",
            "x ← trace:N01 «didn't boil»",
            "x ← trace:N02 «It did boil»",
            "x ← logic/claims.md:98 «Cup number 50»",
            "x ← logic/claims.md:9000 «Cup number 59»",
            "x ← `evidence/run log.txt:50-51` «run 49 ended ... run 51»",
        ],
        "missing-place": ["x ← trace:N09 «boil»", "x ← logic/claims.md#N01 «loss»", "x ← evidence/gone.csv"],
        "external": [
            "x ← runs/a.log:3 «boil»",
            "x ← https://a.example/logic/claims.md «boil»",
            "x ← other/logic/claims.md:C01 «boil»",
            "x ← resnet:C01 «boil»",
            "x ← evidence/plot.png «a falling line»",
            "x ← a talk with the cook «boil»",
        ],
        "pending": ["x ← [pending: not read yet]", "TBD"],
        "unquoted": ["x ← trace:N01 [result]", "evidence/plot.png", "x ← trace:N01 «...»"],
    }.items(),
)
def test_outcomes(check, outcome, sources):
    found = {source: [each.outcome for each in check(source)] for source in sources}
    assert found == {source: [outcome] for source in sources}


def test_it_says_where_the_words_stand_instead(check):
    assert check("x ← trace:N02 «after 1420 steps»")[0].found_at == "trace/exploration_tree.yaml:N01"
    assert check("x ← logic/claims.md:2 «Cup number 50»")[0].found_at == "logic/claims.md:100"
    assert check("x ← trace:N02 «never written»")[0].found_at is None


def test_each_quote_goes_with_the_place_before_it(check):
    found = check("x ← trace:N01 «the loss» and «boil», trace:N02 «boil»")
    assert [(each.place, each.outcome) for each in found] == [
        ("trace:N01", "verified"), ("trace:N01", "not-found"), ("trace:N02", "verified"),
    ]  # fmt: skip


def test_paths_resolve_in_the_repository_and_no_further(check, tmp_path):
    repository = tmp_path / "repo"
    repository.mkdir()
    for folder in (repository, tmp_path):
        (folder / "a.log").write_text(LOG)
    (repository / "link.log").symlink_to(tmp_path / "a.log")
    assert check("x ← a.log:7 «run 7»")[0].outcome == "external"
    assert check("x ← a.log:7 «run 7»", root=repository)[0].outcome == "verified"
    (repository / ".git").mkdir()
    assert check("x ← ../a.log:7 «run 7»")[0].outcome == "verified"
    assert check("x ← a.log:7 «run 70»")[0][2:5] == ("not-found", "a.log:70", False)
    for path in ("../../a.log", "link.log", tmp_path / "a.log"):
        assert check(f"x ← `{path}` «run 7»")[0].outcome == "external"
