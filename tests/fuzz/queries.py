"""Any text, asked of the example ARA, gets an answer that is JSON, or a refusal with a place in the text."""

import json
from contextlib import contextmanager

import epistemic
from epistemic.model.fields import TEXT_COLUMNS
from epistemic.model.kinds import KINDS
from epistemic.model.status import STATUSES
from tests.fuzz import clauses
from tests.fuzz.corpus import EXAMPLE, found_in

LONGEST = 300


def seeds():
    typed = found_in("docs/**/*.md", r"^epistemic> (.+)") + found_in(
        "docs/**/*.md", r"epistemic query '(.+?)'"
    )
    return (
        typed
        + found_in("docs/reference/foresight.md", r"^\| `(.+?)`")
        + found_in("tests/query/*/*.txt", r"^> (.+)")
    )


def words():
    names = [*TEXT_COLUMNS, *STATUSES, *(kind.plural for kind in KINDS.values())]
    names += ["id", "line", "depth", "via", "tags", "standing", "applies", "C06", "N07", "H01", "ara:C01"]
    return [*clauses.words(), *(f" {name} " for name in names), "abs(", "log(", "round(", "(claims)", "today"]


@contextmanager
def checking(scratch):
    def check(data):
        text = clauses.as_typed(data)
        try:
            answer = store.query(text)
        except epistemic.EpistemicError as error:
            assert error.code != "store-error", error
            clauses.check_refusal(error, text)
        else:
            json.dumps(answer.to_json(), ensure_ascii=False, allow_nan=False).encode()

    with epistemic.open(scratch / "store.db", create=True) as store:
        store.import_ara(EXAMPLE)
        yield check
