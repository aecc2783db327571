"""Public ARAs, against the facts that come with them."""

import json

import epistemic


def test_every_fact(shared):
    for name, facts in json.loads((shared / "aras" / "facts.json").read_text()).items():
        with epistemic.open(shared / "aras" / name) as store:
            claims = {e.id: {"status": e.status, "depends_on": e.depends_on} for e in store.entries("claims")}
            counts = {kind: len(store.query(kind).rows) for kind in facts if kind != "claims"}
        assert {"claims": claims, **counts} == facts, name
