"""Any bytes in any file of an ARA are read, lose nothing, and give lines that the file has.

An input's first byte picks the file.
"""

from contextlib import contextmanager

from epistemic.importers.ara_file import read_chunks
from epistemic.model.ara_files import File
from epistemic.model.fields import MARKDOWN_FIELDS, YAML_FIELDS
from tests.fuzz.corpus import EXAMPLE
from tests.importers.mangling import PIECES

LONGEST = 1000
# For each file, what the example ARA does not show.
DIALECTS = {
    "logic/claims.md": "| ID | Status |\n|-|-|\n| C01 | refuted |\n\n**C02 — b**\n状态：x。依赖：C01\n",
    "logic/concepts.md": "# Terms\n- **Lid**: a cover\n  for C01\n- **Cup** — a vessel\n",
    "logic/experiments.md": "E01: a\n---\n### Verifies\nC01–C03 (all)\n```\nx\n```\n<!-- a\nb -->\n",
    "logic/solution/heuristics.md": "## Lids (H01)\n| Status | Tags |\n|-|-|\n| active | a, b |\n",
    "PAPER.md": "---\ntitle: a\n---\nA\n===\n",
    "trace/exploration_tree.yaml": "tree:\n- &a {id: N1}\n- <<: *a\nedges: [{parent: N1, child: N2}]\n",
    "staging/observations.yaml": 'observations:\n- tea\n- text: "a\n   promoted: C01 # yes\n',
    "trace/sessions/session_index.yaml": "- {turn: 1}\n---\n- a: |\n    b\n",
    "trace/sessions/2026-03-09_001.yaml": "session: a\nturn2_logic_revisions:\n- {entry: C01}\n",
    "predictions.jsonl": '{"id": "P01", "statement": "a", "basis": ["C01"]}\n{"id": "P01", "outcome": 1.5}\n',
    "evidence/README.md": "| File | Claims |\n|-|-|\n| tables/a.md | C01, C02 |\n",
    "evidence/tables/query_key_norms.md": "# A\n**Supports**: C01; see logic/claims.md#C02\n",
}
PATHS = list(DIALECTS)


def file_of(data):
    return File(PATHS[data[0] % len(PATHS)] if data else PATHS[0], data[1:])


def seeds():
    for number, (path, dialect) in enumerate(DIALECTS.items()):
        yield bytes([number]) + dialect.encode()
        whole = (EXAMPLE / path).read_bytes() if (EXAMPLE / path).exists() else b""
        yield from (bytes([number]) + whole[at : at + LONGEST - 1] for at in range(0, len(whole), LONGEST))


def words():
    labels = [f"\n- **{field.label}**: " for field in MARKDOWN_FIELDS]
    return [*PIECES, *labels, *(f"{field.label}: " for field in YAML_FIELDS), "\\0", "\\u0000", "C01", "[]"]


def check(data):
    file = file_of(data)
    chunks, line = read_chunks(file), 1
    assert b"".join(chunk.data for chunk in chunks) == file.data
    last = len(file.data.splitlines()) + 1
    for chunk in chunks:
        assert chunk.line == line
        line += len(chunk.data.splitlines())
        assert all(chunk.line <= found.line <= min(line, last) for found in chunk.diagnostics)
        for entry in chunk.entries:
            assert entry.id
            assert chunk.line <= entry.line <= min(line, last)
            assert all(1 <= entry.line + link.line_offset <= last for link in entry.references)


@contextmanager
def checking(scratch):
    yield check
