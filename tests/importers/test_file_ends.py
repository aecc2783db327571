"""What stands below a YAML list stays there as the list grows, and is not read again for it."""

import pytest

import epistemic
from epistemic.importers import yaml_entries
from epistemic.importers.ara_file import read_folder
from epistemic.model.kinds import STAGING, TREE

LOG = "trace/pm_reasoning_log.yaml"
LISTS = {
    TREE: "tree:\n  - id: N01\n    title: first\n  - id: N02\n    title: second\n",
    STAGING: "observations:\n  - id: O01\n    content: first\n  - id: O02\n    content: second\n",
    LOG: "entries:\n  - turn: a\n    notes: first\n  - turn: b\n    notes: second\n",
}
WRITES = [
    {"op": "log", "type": "question", "title": "Why?"},
    {"op": "observe", "content": "Tea cools."},
    {"op": "defer", "observation": "$2", "reason": "Too early."},
]


def gists(entries):
    return sorted((e.file, e.line, e.id, e.comments) for e in entries)


@pytest.mark.parametrize(
    "end", ["# the end\n", "\n  # the end", "    # its own\n", "# of the next\nby: me\n"]
)
def test_a_new_item_takes_over_no_comment(make_ara, monkeypatch, end):
    folder = make_ara({path: text + end for path, text in LISTS.items()})
    parsed, parse = [], yaml_entries.parse_leniently
    with epistemic.open(folder) as store:
        before = {e.id: e.comments for e in store.entries() if e.comments}
        with monkeypatch.context() as patch:
            patch.setattr(
                yaml_entries, "parse_leniently", lambda source: parsed.append(source) or parse(source)
            )
            store.record(WRITES)
        assert {e.id: e.comments for e in store.entries() if e.comments} == before
        assert gists(store.entries()) == gists(read_folder(folder))
        assert store.query("entries").diagnostics == []
    assert len(before) == len(LISTS)
    assert {source.path for source in parsed if "first" in source.text} <= ({LOG} if "by:" in end else set())
