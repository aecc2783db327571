import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

import epistemic
from epistemic.cli.repl.completion import QueryCompleter
from epistemic.cli.repl.highlighting import highlight
from epistemic.example import FOLDER


@pytest.fixture(scope="module")
def complete():
    """Each line that a completion would leave, with what is shown beside it."""
    with epistemic.open(f"{FOLDER}/ara") as store:
        completer = QueryCompleter(store)
        yield lambda line: {
            line[: len(line) + found.start_position] + found.text: found.display_meta_text
            for found in completer.get_completions(Document(line), CompleteEvent())
        }


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("ho", ["how many"]),
        ("which cl", ["which claims"]),
        ("which CLAIMS DEP", ["which CLAIMS depend on"]),
        ("which claims depend ", ["which claims depend on"]),
        ("which claims depend o", ["which claims depend on"]),
        ("how many dead e", ["how many dead ends"]),
        ("ref", ["refuted"]),
        ("refuted c", ["refuted claims", "refuted concepts"]),
        ("which claims are sup", ["which claims are supported", "which claims are supersede"]),
        ("claims where proven", ["claims where provenance"]),
        ("claims where status = t", ["claims where status = testing"]),
        ("claims where status in (refuted, t", ["claims where status in (refuted, testing"]),
        ("claims where status = refuted or proven", ["claims where status = refuted or provenance"]),
        ("nodes where type = d", ["nodes where type = dead_end", "nodes where type = decision"]),
        ("claims tagged loss, q", ["claims tagged loss, qk-norm"]),
        ("dead ends with les", ["dead ends with lesson"]),
        ("what depends on (claims that cite n10", ["what depends on (claims that cite N10"]),
        ("claims where id = C06", ["claims where id = C06"]),
        ('claims about "cl', []),
        ("claims ) wh", []),
    ],
)
def test_it_offers_what_may_come_next(complete, typed, wanted):
    assert sorted(complete(typed)) == sorted(wanted)


def test_an_id_comes_with_its_title(complete):
    assert complete("show c0")["show C06"] == "QK-norm keeps attention logits small"


def test_an_id_is_found_without_its_padding(complete):
    assert list(complete("show c6")) == ["show C06"]


def test_in_a_store_of_many_an_id_comes_with_its_ara(example, tmp_path):
    def offers(line):
        return [
            found.text for found in QueryCompleter(store).get_completions(Document(line), CompleteEvent())
        ]

    with epistemic.Store.at(tmp_path / "store.db", create=True) as store:
        for name in ("left", "right"):
            store.import_ara(example, name=name)
        assert offers("show ") == ["left:", "right:"]
        assert offers("show right:C1") == ["right:C01", "right:C10", "right:C11"]
        assert offers("show C06") == ["left:C06", "right:C06"]


def test_evidence_completes_as_a_path(complete, example, monkeypatch):
    monkeypatch.chdir(example.parent)
    assert list(complete('test C07 against "new')) == ['test C07 against "new_runs.csv']


def test_a_keyword_is_coloured_only_where_it_is_one():
    styles = [(style, text) for style, text in highlight('count nodes cite N07 where count = "x') if style]
    keywords = [text for style, text in styles if style == "class:keyword"]
    assert keywords == ["count", "cite", "where"]
    assert ("class:id", "N07") in styles


PIECES = 'which claims test depend on C06 where limit 1.5 ( ) , " [ = 茶 in tagged \\ order by %'


@given(st.lists(st.sampled_from([*PIECES.split(), ""]), max_size=8).map(" ".join))
def test_no_line_breaks_the_prompt(complete, line):
    assert "".join(text for _, text in highlight(line)) == line
    assert all(offer.isprintable() for offer in complete(line))
