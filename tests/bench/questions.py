"""How questions in people's own words fare on the example ARA. They are model-written and model-labelled.

A question in question_sets/ has `queries`, any of which answers it; or `passages`, parts of the ids of
the entries whose text does; or both; or neither, if the ARA can't answer it. The phrasings were written with
`tuning` in view. Any other file there is scored as a set of its own.
"""

import json
from collections import Counter
from pathlib import Path

import epistemic
from tests.bench.figures import Figure
from tests.fuzz.corpus import EXAMPLE

FOLDER = Path(__file__).with_name("question_sets")
SETS = sorted(file.stem for file in FOLDER.glob("*.jsonl"))
ANSWERED, SUGGESTED, PASSAGE, REFUSED = "answered", "rightly suggested", "in a passage", "rightly refused"
MISSED, WRONG = "missed", "answered wrongly"


def questions_in(name):
    lines = (FOLDER / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def gist(rows):
    return sorted(str(row.get("id") or sorted(row.items())) for row in rows)


def outcome_of(store, case):
    def has_passage(rows):
        return any(part in row.get("id", "") for row in rows[:3] for part in case.get("passages", ()))

    def is_right(rows):
        return has_passage(rows) or any(
            gist(rows) == gist(store.query(query)) for query in case.get("queries", ())
        )

    try:
        return ANSWERED if is_right(store.query(case["question"]).rows) else WRONG
    except epistemic.EpistemicError as refusal:
        suggestions, passages = refusal.suggestions, refusal.passages
    if "queries" not in case and "passages" not in case:
        return REFUSED
    if has_passage(passages):
        return PASSAGE
    return SUGGESTED if suggestions and is_right(store.query(suggestions[0]).rows) else MISSED


def run(scratch):
    with epistemic.open(EXAMPLE) as store:
        for name in SETS:
            counts = Counter(outcome_of(store, case) for case in questions_in(name))
            share = 1 - (counts[MISSED] + counts[WRONG]) / (counts.total() - counts[REFUSED])
            tally = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
            met = share >= 0.9 and not counts[WRONG]
            yield Figure(f"questions in plain words, {name}", tally, "", share, "0.9, none wrong", met)
