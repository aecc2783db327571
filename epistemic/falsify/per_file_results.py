"""Splits a verdict by file, so that recording can leave out the files that were recorded before."""

from epistemic.falsify.evidence_snapshots import Snapshots
from epistemic.falsify.trial_counting import FAILED, PASSED, Trials
from epistemic.falsify.verdicts import FileResult, Verdict

MOST_EXAMPLES = 1000


def results_by_file(trials: Trials, verdict: Verdict, snapshots: Snapshots) -> list[FileResult]:
    numbers: dict[tuple[str, ...], list[int]] = {}
    for table in trials.compiled.tables:
        numbers.setdefault(tuple(snapshots.paths_of(table)), []).append(trials.evidence.numbers[table])
    if verdict.aggregate:
        examples = trials.first(FAILED, MOST_EXAMPLES)
        paths = list(dict.fromkeys(path for each in numbers for path in each))
        return [FileResult(paths, verdict.trials, verdict.counterexamples, verdict.undecided, examples)]
    rows = trials.database.rows(
        f"SELECT t, count(*) FILTER ({PASSED}), count(*) FILTER ({FAILED}), sum(undecided) "
        f"FROM {trials.sql} GROUP BY t"
    )
    empty_rows = {trials.evidence.numbers[table]: len(table.empty_lines) for table in trials.compiled.tables}
    counts, file_results = {number: rest for number, *rest in rows}, []
    for files, own in numbers.items():
        passed, failed, undecided = (sum(counts[t][n] for t in own if t in counts) for n in range(3))
        undecided += sum(empty_rows[t] for t in own)
        which = f"{FAILED} AND t IN ({', '.join(map(str, own))})"
        if passed or failed:
            examples = trials.first(which, MOST_EXAMPLES) if failed else []
            file_results.append(FileResult(list(files), passed + failed, failed, undecided, examples))
    return file_results
