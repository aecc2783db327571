"""A verdict taken apart by file, since a record counts each file once."""

from collections.abc import Mapping

from epistemic.falsify.trial_counting import FAILED, PASSED, Trials
from epistemic.falsify.verdicts import FileResult, Verdict
from epistemic.importers.evidence.table import Table

MOST_EXAMPLES = 1000


def results_by_file(trials: Trials, verdict: Verdict, paths: Mapping[Table, str]) -> list[FileResult]:
    numbers: dict[str, list[int]] = {}
    for table in trials.compiled.tables:
        numbers.setdefault(paths[table], []).append(trials.evidence.numbers[table])
    if verdict.aggregate:
        examples = trials.first(FAILED, MOST_EXAMPLES)
        return [
            FileResult(list(numbers), verdict.trials, verdict.counterexamples, verdict.undecided, examples)
        ]
    rows = trials.database.rows(
        f"SELECT t, count(*) FILTER ({PASSED}), count(*) FILTER ({FAILED}), sum(undecided) "
        f"FROM {trials.sql} GROUP BY t"
    )
    counts, file_results = {number: rest for number, *rest in rows}, []
    for path, own in numbers.items():
        passed, failed, undecided = (sum(counts[t][n] for t in own if t in counts) for n in range(3))
        which = f"{FAILED} AND t IN ({', '.join(map(str, own))})"
        if passed or failed:
            examples = trials.first(which, MOST_EXAMPLES) if failed else []
            file_results.append(FileResult([path], passed + failed, failed, undecided, examples))
    return file_results
