"""Ids that are slugs, and claims that are wrapped, unlabelled, doubly named or missing their heading."""

import pytest

import epistemic
from epistemic.model.kinds import CLAIMS, TREE, LinkType
from tests.importers.reading import read

SLUGS = [
    "n2-cold-proof",
    "N2-cold-proof",
    "N02-baseline",
    "n2_cold",
    "exp-002-lid",
    "cold-proof",
    "no-yeast",
    "e-cold",
]


def ids(answer):
    return [row["id"] for row in answer.rows]


@pytest.mark.parametrize("slug", SLUGS)
def test_a_slug_is_one_id_wherever_it_stands(make_ara, slug):
    tree = (
        f"nodes:\n  - {{id: n1-why, type: question, title: Why, children: [{slug}]}}\n"
        f"  - {{id: {slug}, type: experiment, title: Cold, result: It rose slowly}}\n"
        f"  - {{id: n3-yeast, type: experiment, title: Yeast, parent: {slug}, also_depends_on: [{slug}]}}\n"
        f"  - {{id: n4-note, type: insight, title: Unlike `{slug}`}}\n"
    )
    claims = (
        f"## C01: A\n- **Statement**: A.\n- **Proof**: [{slug}]\n"
        f"- **Dependencies**: {slug} (the cold run), n1-why\n"
        f"- **Sources**: [a ← {slug} «rose slowly»; b ← trace:{slug} «rose»; c ← {slug} «rose fast»]\n"
    )
    with epistemic.open(make_ara({TREE: tree, CLAIMS: claims})) as store:
        assert ids(store.query("nodes that are children of n1-why")) == [slug]
        assert ids(store.query(f"nodes that are children of {slug}")) == ["n3-yeast"]
        assert sorted(ids(store.query(f"entries that directly depend on {slug}"))) == ["C01", "n3-yeast"]
        assert ids(store.query(f"entries that cite {slug}")) == ["C01"]
        assert "n4-note" in ids(store.query(f"entries that mention {slug}"))
        found = [found for found in store.check() if not found.code.startswith("missing-")]
        assert [(one.code, "fast" in one.message) for one in found] == [("quote-not-found", True)]
        store.record(
            [{"op": "log", "type": "question", "title": "Next?", "parent": slug, "depends_on": slug}]
        )
        assert len(store.query(f"nodes that are children of {slug}").rows) == 2


@pytest.mark.parametrize(
    ("written", "premises"),
    [
        ("C01-style reasoning", ["C01"]),
        ("C01-C03", ["C01", "C02", "C03"]),
        ("n2-cold-proof and n3-yeast", ["n2-cold-proof", "n3-yeast"]),
        ("bread:n2-cold-proof", ["bread:n2-cold-proof"]),
        ("N1-2-layers", ["N1-2-layers"]),
    ],
)
def test_slugs_among_dependencies(written, premises):
    assert read(CLAIMS, f"## C09: T\n- **Dependencies**: {written}\n").entries[0].depends_on == premises


def test_a_numbered_slug_in_prose_is_a_mention():
    (claim,) = read(CLAIMS, "## C09: T\nAs n2-cold-proof showed, it is well-known.\n").entries
    assert claim.names(LinkType.MENTIONS) == ["n2-cold-proof"]


@pytest.mark.parametrize("label", ["**Statement**\n", "**Statement**: ", "- **Statement**: ", ""])
@pytest.mark.parametrize("bold", ["**over-proving**:", "**Over-proving:**", "**scope**:"])
def test_a_wrapped_line_may_open_in_bold(label, bold):
    (claim,) = read(
        CLAIMS, f"## C01: T\n\n{label}Not luck, but\n{bold} it tears.\n\n**Status**: testing\n"
    ).entries
    assert claim.fields == {"statement": f"Not luck, but {bold} it tears.", "status": "testing"}


def test_a_paragraph_may_wrap_before_bold_words_in_lower_case():
    (claim,) = read(CLAIMS, "## C01: T\nOne cause stands out here\n**over-proving**: it tears.\n").entries
    assert claim.fields == {"statement": "One cause stands out here **over-proving**: it tears."}


def test_an_unknown_label_after_a_whole_sentence_is_a_field():
    (claim,) = read(CLAIMS, "## C01: T\n**Statement**: It tears.\n**Oven**: gas\n").entries
    assert claim.fields == {"statement": "It tears.", "oven": "gas"}


def test_a_paragraph_is_the_statement_and_can_be_revised(make_ara):
    ara = make_ara(
        {CLAIMS: "## C01: Flat\n\nA loaf is flat\nwhen it tears.\n\nAn aside.\n\n**Status**: testing\n"}
    )
    with epistemic.open(ara) as store:
        assert (store.get("C01").statement, store.get("C01").body) == (
            "A loaf is flat when it tears.",
            "An aside.",
        )
        store.record(
            [{"op": "revise", "id": "C01", "set": {"statement": "It sags."}, "signal": "user-directive"}]
        )
        assert (store.get("C01").statement, store.get("C01").body) == ("It sags.", "An aside.")


@pytest.mark.parametrize(
    ("prose", "grounded"),
    [
        ("See `evidence/bake/`.", True),
        ("See evidence/bake.", True),
        ("See evidence/gone/.", False),
        ("A and/or b.", False),
    ],
)
def test_a_folder_that_a_paragraph_cites_grounds_it(make_ara, prose, grounded):
    files = {
        CLAIMS: f"## C01: Flat\n\nIt tears. {prose}\n\n**Status**: supported\n",
        "evidence/bake/a.csv": "x\n1\n",
    }
    with epistemic.open(make_ara(files)) as store:
        assert ("ungrounded" not in [found.code for found in store.check()]) is grounded


@pytest.mark.parametrize(
    "heading", ["C01 / H1: Flat", "C01/H1 — Flat", "H1 / C01: Flat", "**C01 | H1**: Flat"]
)
def test_a_heading_with_two_ids(make_ara, heading):
    with epistemic.open(make_ara({CLAIMS: f"## {heading}\n- **Statement**: A.\n"})) as store:
        assert (store.get("C01").title, store.get("C01").fields["alias"]) == ("Flat", "H1")
        store.record([{"op": "revise", "id": "C01", "set": {"title": "Low"}, "signal": "user-directive"}])
        assert (store.get("C01").title, store.get("C01").fields["alias"]) == ("Low", "H1")


@pytest.mark.parametrize("gap", ["", "\n", "\n---\n\n"])
def test_a_block_that_lost_its_heading_gives_nothing_to_the_claim_above(make_ara, gap):
    block = "- **Statement**: {}.\n- **Status**: {}\n- **Dependencies**: [{}]\n"
    text = (
        "## C01: A\n"
        + block.format("A", "testing", "")
        + gap
        + block.format("B", "refuted", "C03")
        + "\n## C03: C\n"
    )
    found = read(CLAIMS, text)
    assert (found.ids, found.codes) == (["C01", "C03"], ["missing-heading"])
    assert found.entries[0].fields == {"statement": "A.", "status": "testing", "depends_on": []}
    ara = make_ara({CLAIMS: text})
    with epistemic.open(ara) as store:
        store.record([{"op": "revise", "id": "C01", "set": {"tags": ["x"]}, "signal": "user-directive"}])
        assert store.get("C01").tags == ["x"]
    assert block.format("B", "refuted", "C03") in (ara / CLAIMS).read_text()


@pytest.mark.parametrize(
    ("status", "successors"),
    [
        ("superseded by C53", ["C53"]),
        ("**SUPERSEDED** 2026-05-02 by C53 and C54", ["C53", "C54"]),
        ("superseded (see N12; a rerun) by C53 (wider)", ["C53"]),
        ("superseded on 2 May, as shown by N12, by\n  C53", ["C53"]),
        ("withdrawn in favour of C53", ["C53"]),
        ("substituída por C53", ["C53"]),
        ("已被 C53 取代", ["C53"]),
        ("superseded, and refuted by N12", []),
        ("supported; not superseded by C53", []),
        ("supported (supersedes C02, tested by N12)", []),
    ],
)
def test_a_status_names_what_supersedes_the_claim(status, successors):
    (claim,) = read(CLAIMS, f"## C01: A\n- **Status**: {status}\n").entries
    assert [link.source for link in claim.references if link.type == LinkType.SUPERSEDES] == successors


def test_a_claim_is_not_undermined_by_what_it_replaces(make_ara):
    text = "## C01: A\n- **Status**: superseded 2026-05-02 by C53\n\n## C53: B\n- **Dependencies**: C01\n"
    with epistemic.open(make_ara({CLAIMS: text})) as store:
        assert "refuted-premise" not in [found.code for found in store.check()]


def rows_of(cli, folder, query):
    return cli("query", query, "--ara", folder, "--json").json["rows"]


@pytest.mark.parametrize("heading", ["C01 (H1): Lids", "C01 [H1] — Lids", "C01, H1: Lids"])
def test_a_second_id_in_brackets_or_after_a_comma_is_an_alias(cli, make_ara, heading):
    folder = make_ara({"logic/claims.md": f"## {heading}\n- **Statement**: They help.\n"})
    [row] = rows_of(cli, folder, "claims with alias")
    assert (row["id"], row["title"], row["alias"]) == ("C01", "Lids", "H1")


@pytest.mark.parametrize("id", ["n4.1", "n4-lr-0.1", "n4-size1.5b-warm"])
def test_an_id_with_a_dot_is_read_whole(cli, make_ara, id):
    tree = f"tree:\n- id: n4\n- id: {id}\n- id: n5\n  also_depends_on: [{id}]\n"
    rows = rows_of(cli, make_ara({"trace/exploration_tree.yaml": tree}), "what does n5 depend on")
    assert [row["id"] for row in rows] == [id]


def test_a_block_with_no_heading_gives_nothing_to_a_paragraph_claim(cli, make_ara):
    text = "## C01: Lids\n\nThey help.\n\n- **Status**: supported\n\n"
    text += "- **Statement**: Foil helps.\n- **Status**: refuted\n- **Dependencies**: [C09]\n"
    folder = make_ara({"logic/claims.md": text})
    [row] = rows_of(cli, folder, "claims with statement, dependencies")
    assert (row["status"], row["statement"], row["dependencies"]) == ("supported", "They help.", None)


def test_a_body_can_be_set_on_a_claim_with_no_statement(cli, make_ara):
    folder = make_ara({"logic/claims.md": "## C01: Lids\n- **Status**: hypothesis\n"})
    body = "A note.\n\nAnother."
    assert cli("revise", "C01", f"body={body}", "--signal", "user-directive", "--ara", folder).code == 0
    [row] = rows_of(cli, folder, "claims with statement, body")
    assert (row["statement"], row["body"]) == (None, body)
