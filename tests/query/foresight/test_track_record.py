import json

from tests.query.foresight.writing import ara


def predictions(*made):
    lines = [
        {"id": f"P{n}", "statement": "It will.", "confidence": said} for n, (said, _) in enumerate(made, 1)
    ]
    lines += [{"id": f"P{n}", "outcome": outcome} for n, (_, outcome) in enumerate(made, 1) if outcome]
    return {"predictions.jsonl": "".join(f"{json.dumps(line)}\n" for line in lines)}


def test_hit_rate_and_brier_score_by_confidence(store_of):
    made = predictions(
        (0.7, "confirmed"), ("72%", "refuted"), (0.7, None), (1, "confirmed"), (0.3, "refuted")
    )
    rows = store_of(made).query("track record").rows
    assert [
        (row["confidence"], row["predictions"], row["settled"], row["hit_rate"], row["brier"]) for row in rows
    ] == [
        ("0.3–0.4", 1, 1, 0, 0.09),
        ("0.7–0.8", 3, 2, 0.5, 0.3042),
        ("0.9–1.0", 1, 1, 1, 0),
        ("all", 5, 4, 0.5, 0.1746),
    ]
    assert (rows[1]["ids"], rows[0]["file"], rows[0]["line"]) == (["P1", "P2", "P3"], "predictions.jsonl", 5)


def test_a_confidence_that_is_no_probability_is_not_scored(store_of):
    answer = store_of(predictions(("high", "confirmed"), (70, "refuted"))).query("track record")
    assert (answer[-1]["hit_rate"], answer[-1]["brier"]) == (0.5, None)
    assert "P1, P2" in answer.notes[0]


def test_no_predictions(store_of):
    answer = store_of(ara()).query("track record")
    assert (answer.rows, answer.summary) == ([], "no predictions")
