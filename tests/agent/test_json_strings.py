"""Lists and objects that a client sends as strings of JSON."""

import json

import pytest

import epistemic
from epistemic.agent.ara_tools import ara_tools
from epistemic.agent.tool_definition import call

LOG = {
    "op": "log",
    "type": "decision",
    "title": "A lid",
    "choice": '["stays", "text"]',
    "tags": '["a", "b c"]',
    "alternatives": '["foil", "none, at all"]',
    "because": '["N04", "N06"]',
}
REVISE = {"op": "revise", "id": "C04", "signal": "terminology-drift", "set": json.dumps({"tags": '["x"]'})}


@pytest.mark.parametrize("operations", [[LOG, REVISE], json.dumps([LOG, REVISE]), [json.dumps(LOG), REVISE]])
def test_record_reads_them_as_lists(example, operations):
    with epistemic.open(example) as store:
        reply = call(ara_tools(store, str(example.parent)), "record", {"operations": operations})
        assert not reply.refused, reply.text
        (node,) = store.entries('nodes where title = "A lid"')
        assert (node.tags, node.fields["alternatives"]) == (["a", "b c"], ["foil", "none, at all"])
        assert (node.choice, store.get("C04").tags) == ('["stays", "text"]', ["x"])


def test_validate_reads_them_as_lists(example):
    with epistemic.open(example) as store:
        tools = ara_tools(store, str(example.parent))
        plain = call(tools, "validate", {"evidence": ["new_runs.csv"], "only": ["C07"]})
        assert "C07" in plain.text and not plain.refused
        assert call(tools, "validate", {"evidence": '["new_runs.csv"]', "only": '["C07"]'}) == plain
