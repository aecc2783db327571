"""Claims as people write them."""

import pytest

from epistemic.model.kinds import CLAIMS, LinkType
from tests.importers.reading import read

FIELDS = "- **Status**: refuted\n- **Dependencies**: [C09]\n"

HEADINGS = [
    "## C01: Tea cools", "## C01 — Tea cools", "## C01 – Tea cools", "## C01 - Tea cools", "## C01—Tea cools",
    "## C01：Tea cools", "## C01 : Tea cools", "## C01. Tea cools", "## C01) Tea cools", "## C01 Tea cools",
    "## C01 | Tea cools", "## C01 · Tea cools", "## C01 -- Tea cools", "## C01、Tea cools",
    "## C01\u00a0— Tea cools", "##\u00a0C01: Tea cools", "##C01: Tea cools", "# C01: Tea cools",
    "#### C01: Tea cools", "  ## C01: Tea cools", "## C01: Tea cools ##", "### Claim C01: Tea cools",
    "## CLAIM C01 — Tea cools", "## Claim 01: Tea cools", "## Claim: C01 — Tea cools", "## [C01] Tea cools",
    "## (C01) Tea cools", "## 【C01】Tea cools", "## **C01**: Tea cools", "## **C01:** Tea cools",
    "## **C01: Tea cools**", "## `C01` Tea cools", "## _C01_: Tea cools", "## 1. C01: Tea cools",
    "## 2.1 C01: Tea cools", "## ✅ C01: Tea cools", "## C01: Tea cools {#c01}",
    '## <a id="c01"></a>C01: Tea cools', '## C01: Tea cools <a name="c01"></a>', "## [C01](#c01): Tea cools",
    "## Tea cools (C01)", "## Tea cools [C01]", "## 声明 C01：Tea cools", "## 论断C01：Tea cools",
    "## Afirmação C01: Tea cools", "## Finding C01: Tea cools", "## Hypothesis C01: Tea cools",
    "## Ｃ０１：Tea cools", "C01: Tea cools\n---", "**C01: Tea cools**", "**C01** — Tea cools",
    "- **C01**: Tea cools", "## C01: Tea cools <!-- draft -->", "## C01\n- **Title**: Tea cools",
    "## C01\n- **Statement**: Tea cools",
    "## Tea cools\n- **ID**: C01",
]  # fmt: skip


@pytest.mark.parametrize("heading", HEADINGS)
def test_headings(heading):
    second = heading.replace("01", "02").replace("０１", "０２")
    found = read(CLAIMS, f"# Claims\n\n{heading}\n{FIELDS}\n{second}\n{FIELDS}")
    assert [(e.id, e.title, e.status, e.depends_on) for e in found.entries] == [
        ("C01", "Tea cools", "refuted", ["C09"]),
        ("C02", "Tea cools", "refuted", ["C09"]),
    ]
    assert found.codes == []


@pytest.mark.parametrize(
    "id",
    [
        "C1",
        "C100",
        "C07b",
        "T-C01",
        "SC01",
        "C-01",
        "C_01",
        "CL01",
        "C1.2",
        "c01",
        "C01-v2",
        "C01'",
        "CLAIM-01",
        "MAIN-C01",
    ],
)
def test_ids(id):
    found = read(CLAIMS, f"## C09: First\n{FIELDS}\n## {id}: Tea cools\n{FIELDS}")
    assert [(e.id, e.title) for e in found.entries] == [("C09", "First"), (id, "Tea cools")]


LABELS = [
    "- **{}**: {}", "- **{}:** {}", "**{}:** {}", "**{}**: {}", "**{}.** {}", "* **{}:** {}", "+ **{}** : {}",
    "- {}: {}", "{}: {}", "{}：{}。", "**{}**：{}", "- **{}：**{}", "**{}**\n{}\n", "**{}:**\n\n{}\n",
    "- **{}**:\n  {}", "- **{}**:\n  - {}", "{}:\n{}\n", "### {}\n\n{}\n", "#### {}: {}\n", "- __{}__: {}",
    "- *{}*: {}", "*{}:* {}", "_{}:_ {}", "- `{}`: {}", "- ***{}***: {}", "1. **{}**: {}", "> **{}**: {}",
    "  - **{}**: {}", "\t- **{}**: {}", "• {}: {}", "- **{}** — {}", "- **{}** {}", "**{}:** {}  ",
    "**{}:** {}<br>", "**{}:** {}\\", "| **{}** | {} |", "-**{}**: {}", "- **{}**:\u00a0{}",
    "- <b>{}</b>: {}", "- 📌 **{}**: {}", "- **{}** = {}", "- **{}: {}**", "- {} — {}",
]  # fmt: skip


@pytest.mark.parametrize("form", LABELS)
def test_labels(form):
    values = {"Statement": "Tea cools", "Status": "refuted", "Dependencies": "C02, C03", "Tags": "tea, heat"}
    found = read(CLAIMS, "## C01: t\n" + "".join(form.format(*pair) + "\n" for pair in values.items()))
    (claim,) = found.entries
    assert (claim.status, claim.depends_on, claim.tags) == ("refuted", ["C02", "C03"], ["tea", "heat"])
    assert claim.statement.strip("-。 \\") == "Tea cools"
    assert found.codes == []


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("Falsification criteria", "falsification"), ("FALSIFICATION CRITERIA", "falsification"),
        ("Falsification test", "falsification"), ("Depends on", "depends_on"), ("depends_on", "depends_on"),
        ("Dependency(ies)", "depends_on"), ("Builds on", "depends_on"), ("Prerequisites", "depends_on"),
        ("Claim dependencies", "depends_on"), ("Evidence", "proof"), ("Proof Pointer", "proof"),
        ("Proof/Evidence", "proof"), ("Claim", "statement"), ("Scope", "conditions"),
        ("Boundary", "conditions"), ("Conditions / Scope", "conditions"), ("Current status", "status"),
        ("Claim status", "status"), ("Status note", "status_note"), ("状态", "status"),
        ("状态 (Status)", "status"), ("Status / 状态", "status"), ("状态 Status", "status"),
        ("依赖", "depends_on"), ("依赖于", "depends_on"), ("证伪标准", "falsification"),
        ("證偽條件", "falsification"), ("Dependências", "depends_on"), ("Dependencias", "depends_on"),
        ("Condicoes", "conditions"), ("Critérios de falsificação", "falsification"),
        ("Interpretation", "interpretation"),
    ],
)  # fmt: skip
def test_other_words_for_a_label(label, name):
    assert list(read(CLAIMS, f"## C01: t\n- **{label}**: C02\n").entries[0].fields) == [name]


DEPENDENCIES = {
    "C02 C03": [
        "[C02, C03]", "C02, C03.", "[C02], [C03]", "[C02][C03]", "C02; C03", "C02 and C03", "C02 & C03",
        "C02 + C03", "C02/C03", "C02 C03", "C02、C03", "C02，C03。", "C02和C03", "C02 e C03", "`C02`, `C03`",
        "**C02**, **C03**", '["C02", "C03"]', "{C02, C03}", "(C02, C03)", "[[C02]], [[C03]]",
        "[C02](#c02), [C03](claims.md#c03)", "C02–C03", "C02-C03", "C02..C03",
        "C02 (same kettle), C03 (same cup, like C07)", "C02（同一个壶），C03", "C02 (a (b, C08) c), C03",
        "C02,\n  C03", "C02,\nC03", "\n  - C02\n  - C03", "\n- C02\n- C03",
        "\n  - C02: the kettle\n  - C03 — the cup", "\n  1. C02\n  2. C03",
        "\n  * **C02**: the kettle\n  * **C03**: the cup", "builds on C02 and C03", "Claims C02, C03",
        "C02 → C03", "C02 | C03", "C02 · C03", "C02 for the kettle, C03 for the cup",
        "C02 (kettle) and C03 (cup)", "C02, and C03", "C02, C03 <!-- not C04 -->", "C02, C03, ~~C04~~",
        "C02<br>C03", "C02, C03 (not C04)", "Ｃ０２，Ｃ０３", "#C02, #C03", "依赖 C02、C03", "C02. C03.",
        "C02, C03 (see\n  C07)", "_C02_, _C03_",
    ],
    "": [
        "", "[]", "[ ]", "none", "None.", "NONE", "[none]", "(none)", "_none_", "*None*", "—", "–", "-",
        "N/A", "n.a.", "nil", "无", "无。", "nenhuma", "Nenhuma.", "none (like C07, but does not need it)",
        "none — C07 builds on this", "None; C07 is independent", "— (root claim, see C07)",
        "[] (but see C07)", "independent of C07", "无（与 C07 类似）", "no dependencies", "foundational",
        "TBD", "?", "暂无",
    ],
    "H01 N07 E02": ["H01, N07, E02"],
    "C01 C02 C03 C04": ["C01–C04", "C01 through C04", "C01 - C04", "C01–04", "C01 to C04"],
    "resnet:C06": ["resnet:C06"],
    "C02": [
        "C02 (same kettle)", "C02 only", "C02 — same kettle", "C02; independent of C03", "C02, not C03",
        "C02 (unclosed, C03",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("ids", "text"), [(k, text) for k, texts in DEPENDENCIES.items() for text in texts])
def test_dependencies(ids, text):
    (claim,) = read(CLAIMS, f"## C09: t\n- **Dependencies**: {text}\n- **Status**: refuted\n").entries
    assert (claim.depends_on, claim.status) == (ids.split(), "refuted")


@pytest.mark.parametrize(
    "text",
    [
        "the kettle result of C03",
        "C02: the kettle, C03: the cup",
        "C02 as well as the cup in C03",
        "C02 or C03",
        "none but C03",
        "no hard ones, though it uses C03",
    ],
)
def test_an_id_in_prose_is_a_dependency_or_is_warned_of(text):
    found = read(CLAIMS, f"## C09: t\n- **Dependencies**: {text}\n")
    assert "C03" in found.entries[0].depends_on or found.codes == ["unclear-reference"]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("- **Statement**: Tea\n  cools.\n", {"statement": "Tea cools."}),
        ("- **Statement**: Tea\ncools.\n", {"statement": "Tea cools."}),
        ("- **Statement**: 茶会\n  变凉。\n", {"statement": "茶会变凉。"}),
        ("- **Statement**: Tea\n\n  cools.\n", {"statement": "Tea\n\ncools."}),
        ("- **Statement**: Two:\n  - a\n  - b\n", {"statement": "Two:\n- a\n- b"}),
        ("- **Statement**: t\n  | a | b |\n  |---|---|\n", {"statement": "t\n| a | b |\n|---|---|"}),
        ("- **Statement**: the kettle's\n  status: boiling\n", {"statement": "the kettle's status: boiling"}),
        (
            "- **Statement**: it has no\n  dependencies: none at all\n",
            {"statement": "it has no dependencies: none at all"},
        ),
        ("- **Proof**: [a: b, {c]\n", {"proof": "[a: b, {c]"}),
        ("- **Proof**:\n  ```\n  - **Status**: x\n  ```\n", {"proof": "```\n- **Status**: x\n```"}),
        ("**Status:** refuted | **Provenance:** user\n", {"status": "refuted", "provenance": "user"}),
        ("**Status:** refuted **Provenance:** user\n", {"status": "refuted", "provenance": "user"}),
        ("**Status.** refuted. **Provenance.** user\n", {"status": "refuted.", "provenance": "user"}),
        ("Status: refuted. Provenance: user\n", {"status": "refuted", "provenance": "user"}),
        ("状态：refuted。依赖：C02\n", {"status": "refuted", "depends_on": ["C02"]}),
        ("**状态**：refuted。**依赖**：C02\n", {"status": "refuted。", "depends_on": ["C02"]}),
        ("**Status:** refuted · **Confidence:** high\n", {"status": "refuted", "confidence": "high"}),
        ("**Confidence:** high · **Status:** refuted\n", {"status": "refuted", "confidence": "high"}),
        ("- Confidence: high\n- Status: refuted\n", {"status": "refuted", "confidence": "high"}),
        (
            "- **Statement**: Tea\n  cools. **Status**: refuted\n",
            {"statement": "Tea cools.", "status": "refuted"},
        ),
        ("- **Statement**: Tea cools\n- Status: refuted\n", {"statement": "Tea cools", "status": "refuted"}),
        ("- **Status** (May): refuted\n", {"status": "refuted (May)"}),
        ("- **Status**: refuted\n  - **Provenance**: user\n", {"status": "refuted", "provenance": "user"}),
        (
            "- **Status**: refuted\n- **Proof**:\n  - **Status**: done\n",
            {"status": "refuted", "proof": "- **Status**: done"},
        ),
        ("- **Falsified when**: `x > 1`\n", {"falsified_when": "x > 1"}),
        ("- **Falsified when**:\n  ```\n  x > 1\n  ```\n", {"falsified_when": "x > 1"}),
        ("- **Falsified when**:\n  ```sql\n  x > 1\n  ```\n", {"falsified_when": "x > 1"}),
        ("- **Sources**: [a ← x «b; c»; d ← y]\n", {"sources": ["a ← x «b; c»", "d ← y"]}),
        ("- **Sources**:\n  - a ← x; y\n  - b ← z\n", {"sources": ["a ← x; y", "b ← z"]}),
        (
            "- **Sources**: [a ← x «b, c» [input], d ← y «e» [result]]\n",
            {"sources": ["a ← x «b, c» [input]", "d ← y «e» [result]"]},
        ),
        ("- **Tags**: #tea #heat\n", {"tags": ["tea", "heat"]}),
        ("- **Tags**: `tea` `heat`, C#\n", {"tags": ["tea", "heat", "C#"]}),
        (
            "| Field | Value |\n|---|---|\n| Status | refuted |\n| Tags | a |\n",
            {"status": "refuted", "tags": ["a"]},
        ),
        ("| Status | Count |\n|---|---|\n| failed | 3 |\n", {}),
        ("| **Status** | **Provenance** |\n|---|---|\n| refuted | user |\n", {}),
        ("| **Status** | refuted |\n|---|---|\n| **Tags** | a |\n", {"status": "refuted", "tags": ["a"]}),
    ],
)  # fmt: skip
def test_values(text, fields):
    assert read(CLAIMS, f"## C01: t\n{text}").entries[0].fields == fields


@pytest.mark.parametrize(
    "table",
    [
        "| ID | Claim | Status | Dependencies |\n|---|---|---|---|\n| C01 | Tea | refuted | C02 |\n",
        "ID | Claim | Status | Depends on\n:-|:-:|-:|-\nC01 | Tea | refuted | C02\n",
        "| # | **ID** | **Title** | **Status** | Deps |\n|-|-|-|-|-|\n"
        "| 1 | **C01** | Tea | ❌ Refuted | [C02] |\n",
        "| Claim | Status | Deps |\n|-|-|-|\n| C01: Tea | refuted | C02 |\n",
        "| Claim ID | Description | Status | Deps |\n|-|-|-|-|\n| [C01](#c01) | Tea | refuted | C02 |\n",
        "| 编号 | 声明 | 状态 | 依赖 |\n|-|-|-|-|\n| C01 | Tea | 已证伪 | C02 |\n",
        "| Claim | Status | Deps | ID |\n|-|-|-|-|\n| Tea | refuted | C02 | C01 |\n",
        "| ID | Claim | Status (May) | Deps |\n|-|-|-|-|\n\n| C01 | Tea | refuted | C02 |\n",
        "| ID | Claim | Status | Deps |\n| C01 | Tea | refuted | C02 |\n",
        "| ID | Status | Deps |\n|-|-|-|\n| C01 | refuted | C02 |\n\n## C01: Tea\nAs the table says.\n",
        "| ID | Status |\n|-|-|\n| C01 | testing |\n\n## C01: Tea\n- Status: refuted\n- Deps: C02\n",
        "| ID | Claim | Status |\n|-|-|-|\n| C01 | Tea | refuted |\n\n## More\n| ID | Deps |\n|-|-|\n"
        "| C01 | C02 |\n",
    ],
)
def test_tables(table):
    found = read(CLAIMS, f"# Claims\n\n{table}")
    assert [(e.id, e.title, e.status, e.depends_on) for e in found.entries] == [
        ("C01", "Tea", "refuted", ["C02"])
    ]


ONE, TWO = f"## C01: a\n{FIELDS}", f"## C02: b\n{FIELDS}"


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        (f"---\n{ONE}\n{TWO}", []),
        (f"---\ntitle: x\n---\n{ONE}\n---\n{TWO}", []),
        (f"\ufeff{ONE}{TWO}".replace("\n", "\r\n"), []),
        (f"{ONE}{TWO}".replace("\n", "\r"), []),
        (f"# GPT-2: claims\n## RQ1: speed\n#{ONE}## RQ2: size\n#{TWO}", []),
        (f"## C01–C02: an overview\nBoth hold.\n{ONE}{TWO}", []),
        (f"## Index\n- C01: a\n- C02: b\n{ONE}{TWO}", []),
        (f"{ONE}#{TWO}", []),
        (f"{ONE}## C02-L2 norm\n{FIELDS}", []),
        (f"{ONE}### C01 in detail\nMore.\n{TWO}", []),
        (f"{ONE}### E01: how it was run\nSlowly.\n{TWO}", []),
        (f"{ONE}{TWO}## Notes\n- **Status**: supported\n", []),
        (f"{ONE}{TWO}```\n## C03: c\n```\n<!--\n## C04: d\n-->\n", []),
        (f"```markdown\n{ONE}{TWO}```\n", []),
        (f"{ONE}```\n{TWO}", ["unclosed-block"]),
        (f"{ONE}```\nx\n{TWO}```\ny\n```\n", ["unclosed-block"]),
        (f"{ONE}<!-- open\n{TWO}<!-- closed -->\n", ["unclosed-block"]),
        (f"<<<<<<< ours\n{ONE}=======\n{TWO}>>>>>>> theirs\n", ["conflict-marker"]),
        (f"{ONE}caf".encode() + b"\xe9\n" + TWO.encode(), ["not-utf8"]),
    ],
)
def test_what_stands_around_claims(text, codes):
    found = read(CLAIMS, text)
    assert [(e.id, e.status, e.depends_on) for e in found.entries] == [
        (id, "refuted", ["C09"]) for id in ("C01", "C02")
    ]
    assert found.codes == codes


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("# Findings\n\n" + "Tea cools. " * 30, "no-entries"),
        (ONE.encode("utf-16"), "not-utf8"),
        (ONE.encode("utf-16-le"), "not-utf8"),
        (f"{ONE}## Lids help\n- **Statement**: They do.\n", "missing-id"),
        (f"{ONE}## Lids help\n- **Status**: refuted\n- **Dependencies**: C01\n", "missing-id"),
        (f"{ONE}- **Status**: supported\n", "duplicate-field"),
        (f"{ONE}- **Statement**: a\n\nC02 b\n- **Statement**: b\n", "duplicate-field"),
        ("## C01: a\n- **Dependancies**: C02\n", "unknown-label"),
        ("## C01: a\n- **Stauts**: refuted\n", "unknown-label"),
        ("| ID | Claim |\n|-|-|\n| C01 | a | b |\n", "ragged-row"),
    ],
)
def test_doubts_are_told(text, code):
    assert code in read(CLAIMS, text).codes


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("| Status | Provenance |\n|-|-|\n| refuted | user |\n", [2]),
        ("| **Status** | **Provenance** |\n|-|-|\n| refuted | user |", [2]),
        ("- **Statement**: a\nTags | Status | Deps\n-|-|-\nx | refuted | C02\n\nMore.\n", [3, 3]),
        ("- **Status**: refuted\n\n| Run | Status |\n|-|-|\n| a | failed |\n", []),
        ("| Run | Status |\n|-|-|\n| a | failed |\n| b | done |\n", []),
        ("```\n| Status |\n|-|\n| refuted |\n```\n", []),
    ],
)
def test_a_table_of_one_row_that_may_hold_the_claims_status_is_told(text, lines):
    found = read(CLAIMS, f"## C01: a\n{text}")
    assert [(d.code, d.line) for d in found.diagnostics] == [("unread-table", line) for line in lines]


@pytest.mark.parametrize("text", ["", "# Claims\n", "# Claims\n\n<!-- none yet -->\n"])
def test_an_empty_file_is_no_fault(text):
    assert read(CLAIMS, text).codes == []


@pytest.mark.parametrize(
    "heading",
    [
        "## C01: Tea cools [REFUTED]",
        "1. **C01 — Tea.** It cools. *Status:* refuted",
        "## C01 (refuted): Tea cools",
        "## C01: Tea cools (refuted)",
    ],
)
def test_a_status_in_the_heading_counts_where_there_is_no_other(heading):
    assert read(CLAIMS, f"{heading}\n").entries[0].status == "refuted"
    assert read(CLAIMS, f"{heading}\n- Status: supported\n").entries[0].status == "supported"


def test_links_and_comments_know_their_entry_and_line():
    text = (
        "# Claims\n\n## C01: a\n- Proof: N07, trace:N08\n<!-- against\nC05 -->\n- Status: superseded by C09\n"
    )
    (claim,) = read(CLAIMS, text).entries
    links = {(r.type, r.source, r.target, claim.line + r.line_offset) for r in claim.references}
    assert claim.comments == ("against C05",)
    assert links >= {
        (LinkType.CITES, None, "N07", 4),
        (LinkType.CITES, None, "trace#N08", 4),
        (LinkType.MENTIONS, None, "C05", 5),
        (LinkType.SUPERSEDES, "C09", None, 7),
    }


@pytest.mark.parametrize(
    ("path", "text", "entries"),
    [
        (
            "logic/concepts.md",
            "# Concepts\n## Key-box\nA box.\n### Notation\nk\n## Lid\n",
            ["concept key-box", "concept lid"],
        ),
        ("logic/concepts.md", "# Concepts\n## Group\n### A\nx\n### B\ny\n", ["concept a", "concept b"]),
        (
            "logic/concepts.md",
            "# Concepts\n## Lid\nx\n### Use\ny\n### Kinds\nz\n## Cup\nw\n### Use\nv\n",
            ["concept lid", "concept cup"],
        ),
        (
            "logic/concepts.md",
            "# Concepts\n## Lid\nx\n## GPT-2\ny\n## F1\nz\n## Cup\nw\n",
            ["concept lid", "concept gpt-2", "concept f1", "concept cup"],
        ),
        ("logic/concepts.md", "# Concepts\n## K01: Lid\nx\n## K02: Cup\n", ["concept K01", "concept K02"]),
        (
            "logic/solution/heuristics.md",
            "## H01: a\n- Rationale: r\n## Lids\n- Rationale: s\n",
            ["heuristic H01", "heuristic lids"],
        ),
        ("logic/solution/recipes.md", "# Recipes\n## R-L1: a\n## Notes\n", ["recipe R-L1"]),
        (
            "logic/experiments.md",
            "## E01: a\n### Setup\nx\n## Experiment 2: b\n",
            ["experiment E01", "experiment E2"],
        ),
        ("logic/experiments.md", "| ID | Title |\n|-|-|\n| E01 | a |\n", ["experiment E01"]),
        (
            "logic/problem.md",
            "## Observations\n### O1: a\n## Gaps\n### G1: b\n",
            ["problem O1", "problem G1"],
        ),
        (
            "logic/related_work.md",
            "## RW01: He et al.\n## RW-Muon: Muon\n",
            ["related_work RW01", "related_work RW-Muon"],
        ),
        ("Logic/Claims.MD", ONE, ["claim C01"]),
        ("old/logic/claims.md", ONE, []),
    ],
)  # fmt: skip
def test_other_files(path, text, entries):
    assert [f"{entry.kind} {entry.id}" for entry in read(path, text).entries] == entries
