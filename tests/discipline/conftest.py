import pytest

import epistemic

CLAIM = {
    "statement": "A lid slows cooling.",
    "conditions": "Small cups.",
    "falsification": "It cools as fast.",
}


@pytest.fixture
def store(tmp_path):
    """N01 and N02 are experiments, C01 is supported, C02 is a hypothesis that rests on it, O03 is staged."""
    with epistemic.init(tmp_path / "ara") as store:
        closure = {"op": "add", "signal": "empirical-resolution", "because": "N01"}
        store.record(
            [
                {
                    "op": "log",
                    "type": "experiment",
                    "title": "Timed an open cup",
                    "result": "It lost ten degrees.",
                },
                {
                    "op": "log",
                    "type": "experiment",
                    "title": "Weighed the steam",
                    "result": "Two grams left.",
                },
                closure
                | CLAIM
                | {"title": "Tea cools", "statement": "Tea cools in air.", "status": "supported"},
                closure | CLAIM | {"title": "Lids help", "depends_on": ["C01"]},
                {"op": "observe", "content": "Stirring seems to matter.", "bound_to": ["N02"]},
            ]
        )
        yield store
