import re
from xml.etree import ElementTree

import pygraphviz
import pytest

AWKWARD = r'"a"] \N &lt; <b> #35; %% `x` \ '.strip()


@pytest.fixture
def draw(cli, example):
    def run(query, format="dot", ara=example):
        code, out, err = cli("query", query, "--format", format, "--ara", ara)
        assert code == 0, err
        return out

    return run


def arrows(source):
    graph = pygraphviz.AGraph(string=source)
    return {tuple(re.match(r"\w+", end.attr["label"])[0] for end in edge) for edge in graph.edges()}


def test_an_answer_is_drawn_with_what_it_was_asked_about(draw):
    expected = {
        ("C07", "C06"),
        ("C08", "C06"),
        ("C09", "C06"),
        ("C10", "C07"),
        ("C10", "C09"),
        ("C11", "C10"),
    }
    assert arrows(draw("which claims depend on C06")) == expected
    source = draw("which claims depend on C06", "mermaid")
    names = dict(re.findall(r'(n\d+)\["(\w+)', source))
    assert {(names[a], names[b]) for a, b in re.findall(r"(n\d+) --> (n\d+)", source)} == expected
    assert re.findall(r'\["(\w+).*:::named', source) == ["C06"]


def test_other_links_are_labelled_and_mentions_drawn_only_if_asked(draw):
    assert "-.->|child of|" in draw("nodes", "mermaid")
    assert "mentions" not in draw("entries", "mermaid").partition("-->")[2]
    assert "-.->|mentions|" in draw("what mentions C07", "mermaid")


def test_a_cycle_is_drawn(draw, make_ara):
    claims = "## C1: A\n- **Dependencies**: [C2]\n\n## C2: B\n- **Dependencies**: [C1]\n"
    assert arrows(draw("cycles", ara=make_ara({"logic/claims.md": claims}))) == {("C1", "C2"), ("C2", "C1")}


def test_a_title_stays_text(draw, make_ara):
    ara = make_ara({"logic/claims.md": f"## C1: {AWKWARD}\n- **Status**: testing\n"})
    drawn = ElementTree.fromstring(
        pygraphviz.AGraph(string=draw("claims", ara=ara)).draw(format="svg", prog="dot")
    )
    assert [text.text for text in drawn.findall(".//{*}text")] == ["C1 · testing · ungrounded", AWKWARD]
    title = re.search(r'<br>(.*)"\]', draw("claims", "mermaid", ara))[1]
    assert not set(re.sub(r"#\d+;", "", title)) & set('"[]<>&#%`\\')
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), title) == AWKWARD


def test_counts_cannot_be_drawn(cli, example):
    code, _, err = cli("query", "how many claims", "--format", "dot", "--ara", example)
    assert (code, err.partition(":")[0]) == (2, "not-entries")


def test_a_claim_in_doubt_is_not_drawn_as_sound(draw, example, cli):
    cli("validate", example.parent / "new_runs.csv", "--ara", example, "--record")
    source = draw("entries where id in (C07, N11)", "mermaid")
    assert re.search(r"C07 · supported · contested.*:::doubted", source)
    assert "-.->|tests|" in source


@pytest.mark.parametrize(
    ("format", "count", "title", "premises", "said"),
    [
        ("mermaid", 250, "Short", 1, "holds 200 of 250 entries."),
        ("mermaid", 150, "#" * 120, 1, "of 150 entries."),
        ("mermaid", 40, "Short", 40, "leaves out 281 links."),
        ("dot", 520, "Short", 4, "holds 500 of 520 entries, without 490 of the links"),
    ],
)
def test_a_drawing_is_bounded_and_says_so(cli, make_ara, format, count, title, premises, said):
    claims = "".join(
        f"## C{n}: x{title}x\n- **Dependencies**: [{', '.join(f'C{m}' for m in range(n)[-premises:])}]\n\n"
        for n in range(count)
    )
    ara = make_ara({"logic/claims.md": claims})
    code, source, err = cli("query", "claims", "--format", format, "--ara", ara)
    assert (code, said in err, "Not all is drawn" in source) == (0, True, True)
    if format == "mermaid":
        assert len(source) < 50_000
        assert source.count("-->") < 500
    else:
        assert len(pygraphviz.AGraph(string=source)) == 501
