"""What docs/architecture.md says of the source is true of it."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = ("epistemic", "query", "importers", "agent")
STORE_SQL = ("epistemic/store/", "query/engine/")
EVIDENCE_SQL = ("epistemic/falsify/", "importers/evidence/", "query/language/functions.py")

SQL = re.compile(
    r"\b(SELECT|INSERT INTO|DELETE FROM|CREATE TABLE|PRAGMA|ORDER BY|GROUP BY|LIKE) |\bUPDATE \w+ SET\b"
    r"|\be\.(kind|serial|key|status|extra|file)\b"
)
RAW_ACCESS = re.compile(
    r"\bBindings\b|\bview\.(select|scope|search|line|head_columns)\b"
    r"|\bdb\.(rows|column|columns|value|run|run_many|insert|among|call|json_text|matching|holding)\b"
)


def sql_in(source):
    texts = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
    return [text for text in texts if isinstance(text, str) and SQL.search(text)]


def sources_outside(allowed):
    paths = (
        path.relative_to(ROOT).as_posix() for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")
    )
    return {path: (ROOT / path).read_text(encoding="utf-8") for path in paths if not path.startswith(allowed)}


def test_sql_is_written_only_in_the_store_and_the_compilers():
    assert sql_in((ROOT / "epistemic/store/link_reads.py").read_text(encoding="utf-8"))
    found = {path: sql_in(source) for path, source in sources_outside(STORE_SQL + EVIDENCE_SQL).items()}
    assert {path: texts for path, texts in found.items() if texts} == {}


def test_only_the_query_compiler_goes_round_the_named_reads():
    assert RAW_ACCESS.search((ROOT / "query/engine/selection_compiler.py").read_text(encoding="utf-8"))
    sources = sources_outside(STORE_SQL + EVIDENCE_SQL[1:])
    assert [path for path, source in sources.items() if RAW_ACCESS.search(source)] == []


USE_THEM = """
import os, pathlib, epistemic
from epistemic.agent.language_prompts import QUERIES
from epistemic.cli.repl.completion import QueryCompleter

assert epistemic.__file__.startswith(os.getcwd())
with epistemic.init("ara") as store:
    pathlib.Path("ara/logic/claims.md").write_text("## C01: Lids help\\n- **Grant**: Tea council\\n")
    assert store.query('claims where funding contains "tea"').ids == ["C01"]
    node = store.log("experiment", "Timed it", result="Slower.").id
    part = {"title": "Part", "statement": "Yes.", "conditions": "Indoors.", "falsification": "No."}
    closure = {"signal": "empirical-resolution", "because": [node]}
    store.record([{"op": "split", "id": "C01", "parts": [part], **closure}])
    with store.workspace.reading() as view:
        assert view.entries([view.find("C02")[0].serial])[0].funding == "Tea council"
    assert store.query("show C02").rows[0]["funding"] == "Tea council"

    made = store.crystallize(
        store.observe("Lids keep heat.", bound_to=[node]).id, signal="empirical-resolution", kind="lemma",
        statement="Lids keep heat.", falsified_when="lid = 1 but heat < 5", grant="Cup fund",
    ).id
    assert store.query("lemmas").ids == [made] == ["L01"]
    assert "**Funded by**: Cup fund" in pathlib.Path("ara/logic/lemmas.md").read_text()
    pathlib.Path("runs.csv").write_text("lid,heat\\n1,4\\n")
    assert [each.verdict for each in store.validate("runs.csv", only=[made]).verdicts] == ["falsified"]
    assert made in store.query("what should I test next").ids
    assert store.stats().growth[-1]["lemma"] == 1
    with store.workspace.reading() as view:
        assert "lemmas" in [each.text.strip() for each in QueryCompleter(store, ()).completions(view, "lem")]
assert "lemmas" in QUERIES
"""


@pytest.mark.slow
def test_a_field_and_a_kind_each_take_the_one_line_that_the_docs_show(tmp_path):
    package = tmp_path / "epistemic"
    for folder in FOLDERS:
        target = package if folder == "epistemic" else package / folder
        shutil.copytree(ROOT / folder, target, ignore=shutil.ignore_patterns("__pycache__"))
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    for module, shown, before in (
        ("fields.py", r"^funding = .*", "    taste = "),
        ("kinds.py", r"^Kind\(.*", '        Kind("node"'),
    ):
        path, indent = package / "model" / module, before.removesuffix(before.lstrip())
        line = re.search(shown, page, re.MULTILINE)[0]
        text = path.read_text(encoding="utf-8")
        path.write_text(text.replace(before, f"{indent}{line}\n{before}"), encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run([sys.executable, "-c", USE_THEM], cwd=tmp_path, env=environment, check=True)
