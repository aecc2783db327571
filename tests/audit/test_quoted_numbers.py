import pytest

import epistemic
from epistemic.audit.citation_parser import is_pending, parse_source
from epistemic.audit.quoted_numbers import numbers_not_quoted


@pytest.mark.parametrize(
    ("label", "quote", "missing"),
    [
        ("99.9", "svm 0.9826", ["99.9"]),
        ("accuracy 97%", "svm 0.9826", ["97%"]),
        ("0.98 against 0.91", "svm 0.9826", ["0.91"]),
        ("n=16", "8 seeds", ["16"]),
        ("1420 steps", "it converged", ["1420"]),
        ("98.3%", "svm 0.9826", []),
        ("98.26", "svm 0.9826", []),
        ("0.98", "svm 98.26%", []),
        ("0,983", "svm 0.9826", []),
        ("12k steps", "after 12,040 steps", []),
        ("1500000", "1.5M tokens", []),
        ("3e-4", "lr 0.0003", []),
        ("~3000 steps", "step 2940", []),
        ("3 runs", "all three runs", []),
        ("12", "3,12,7", []),
        ("+2.5 points", "from 71.0 to 73.5", []),
        ("75%", "3 of 4 seeds", []),
        ("level 5 budget, Table 2.1, v1.2, top-1, 2026-05-02", "it ran out", []),
    ],
)
def test_the_numbers_of_a_label_are_looked_for_in_its_quote(label, quote, missing):
    assert numbers_not_quoted(parse_source(f"{label} ← trace:N02 «{quote}» [result]")) == missing


def test_check_reports_the_number_with_its_line(make_ara):
    files = {
        "logic/claims.md": "## C01: A\n- **Statement**: A.\n- **Sources**: [99.9 ← trace:N02 «svm 0.9826»]\n",
        "trace/exploration_tree.yaml": "tree:\n  - {id: N02, result: svm 0.9826}\n",
    }
    with epistemic.open(make_ara(files)) as store:
        (found,) = (found for found in store.check() if found.code == "number-not-in-quote")
    assert (found.line, found.message) == (3, "C01 reports 99.9, which is not in its quote from trace:N02.")


@pytest.mark.parametrize(
    "words", ["pendente: falta rodar", "pendiente", "待补充：尚未运行", "ausstehend", "暂无"]
)
def test_pending_in_other_languages(words):
    assert is_pending(f"0.5 ← [{words}]")
