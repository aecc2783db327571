"""A report as text, for a terminal or a model: what broke first, then what held, then what is left to do."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from shlex import quote
from typing import Any

from epistemic.export.table_rendering import Paint, as_table, cell, cut, unpainted, wrap
from epistemic.falsify.estimate_text import (
    correction_in_words,
    drawn_intervals,
    finding_in_words,
    units_in_words,
)
from epistemic.falsify.verdicts import (
    OUTCOMES,
    Change,
    Effect,
    Estimated,
    Example,
    Outcome,
    Proposal,
    Recorded,
    Report,
    Tally,
    Verdict,
)
from epistemic.model.kinds import plural_of
from epistemic.model.notebook_table import notebook_table
from epistemic.model.text import counted, some_of
from epistemic.query.language.unparse import unparse_column

_INDENT = "    "
_MOST_LISTED = 8
_MOST_SOURCES = 5
_MOST_COLUMNS = 60
_WIDEST_VALUE = 40


def render_report(
    report: Report,
    *,
    width: int | None = None,
    paint: Paint = unpainted,
    command: str | None = None,
    place: str = "",
) -> str:
    """Where no clause ran at all, the prose clauses are set beside the evidence's columns.

    `command` is the one that runs this validation again, to which options can be added. Without it, the
    reader is taken to have no shell. `place` holds the options that name the ARA, each after a space.
    """
    checked = [verdict for verdict in worst_verdicts_first(report) if reported_as(verdict) != "unchecked"]
    unchecked = [verdict for verdict in report if verdict.verdict == "unchecked"]
    qualify = len({verdict.ara for verdict in report}) > 1
    changes = {effect.id: effect.change for effect in report.recorded.effects} if report.recorded else {}
    blocks = []
    for verdict in checked or unchecked:
        blocks.append(render_verdict(verdict, width=width, paint=paint, qualify=qualify))
        if command and not qualify and _is_offer(verdict, changes.get(verdict.id)):
            # A command is never wrapped, so that it can be copied.
            blocks[-1] += f"\n{_INDENT}{_offer(verdict, command + place)}"
    if not checked:
        blocks.append("\n".join(_columns(report, width, paint)))
    closing = list(wrap(cell(summary(report)), width))
    if left_open := [f"{v.id} ({v.left_open})" for v in report if report.strict and v.left_open]:
        closing += wrap(cell(f"Strict, so these fail: {some_of(left_open, _MOST_LISTED)}."), width)
    if unchecked and checked:
        closing += wrap(cell(f"Prose only: {some_of([v.id for v in unchecked], _MOST_LISTED)}."), width)
    if unchecked and command and " --checks " not in command:
        again = command if report.evidence else "epistemic validate EVIDENCE"
        closing.append(cell(f"To write a checks file to fill in: {again}{place} --draft"))
    blocks.append("\n".join(closing))
    if report.recorded:
        blocks.append("\n".join(recording_lines(report.recorded, width, place if command else None)))
        if command and (ids := _passed_over(report)):
            again = f"{command}{place} --record --only {quote(','.join(ids))}"
            blocks[-1] += f"\n{_INDENT}{cell(f'If it does bear on them: {again}')}"
    return "\n\n".join(filter(None, blocks))


def report_for_notebook(report: Report) -> str:
    """An HTML table with a row for each verdict, the worst first."""
    qualify = len({verdict.ara for verdict in report}) > 1
    rows = [
        {
            "id": f"{v.ara}:{v.id}" if qualify else v.id,
            "verdict": reported_as(v),
            "title": v.title,
            "grounds": headline(v),
            "first counterexample": v.first and str(v.first.place),
            "doubts": [f"{v.undecided:,} undecided."] * bool(v.undecided) + v.doubts,
        }
        for v in worst_verdicts_first(report)
    ]
    columns = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    recording = recording_lines(report.recorded, None, None) if report.recorded else ()
    return notebook_table(columns, rows, [summary(report), *recording, *map(str, report.diagnostics)])


def worst_verdicts_first(report: Report) -> list[Verdict]:
    return sorted(report, key=lambda verdict: OUTCOMES.index(reported_as(verdict)))


def reported_as(verdict: Verdict) -> Outcome:
    """Surviving the evidence that its scope was fitted to is no test."""
    return "untested" if verdict.scope_fitted_in else verdict.verdict


def _passed_over(report: Report) -> list[str]:
    return [v.id for v in report if v.is_result and not (v.bound or v.named)]


def _is_offer(verdict: Verdict, change: Change | None) -> bool:
    closed = change in ("narrowed", "widened", "refuted", "retired")
    return bool(verdict.proposals) and verdict.can_be_rescoped and not closed


def _offer(verdict: Verdict, command: str) -> str:
    others = [p.column for p in verdict.proposals[1:] if p.column not in (None, verdict.proposals[0].column)]
    choices = " or ".join(quote(f"{verdict.id}={column}") for column in others)
    lead = f"To take the first scope (for another, {choices})" if others else "To take that scope"
    return cell(f"{lead}: {command} --accept {quote(verdict.id)}")


def recording_lines(recorded: Recorded, width: int | None, place: str | None) -> Iterator[str]:
    if recorded.nodes:
        lead = "A dry run, which would record" if recorded.dry_run else "Recorded"
        keeping = f", keeping {some_of(recorded.kept, 3)}" if recorded.kept else ""
        heading = f"{lead} {some_of(recorded.nodes, _MOST_LISTED)}{keeping}."
    elif any(effect.change for effect in recorded.effects):
        heading = "A dry run, which would record a change." if recorded.dry_run else "Recorded a change."
    elif any(effect.node for effect in recorded.effects):
        heading = "Nothing new to record."
    else:
        heading = "Nothing was recorded."
    yield from wrap(cell(heading), width)
    if recorded.too_large:
        text = f"Too large to keep: {some_of(recorded.too_large, 3)}. Hashes and counterexamples are kept."
        yield from wrap(cell(text), width, _INDENT)
    alike: dict[str, list[str]] = {}
    for effect in sorted(recorded.effects, key=lambda effect: not effect.change):
        alike.setdefault(_effect(effect), []).append(effect.id)
    for text, ids in alike.items():
        yield from wrap(cell(f"{some_of(ids, 20)}: {text}."), width, _INDENT)
    for effect in recorded.effects:
        if effect.resolves_as and not recorded.dry_run:
            yield _INDENT + cell(
                f"{effect.node} is different evidence, and can settle it: {_resolving(effect, place)}"
            )


def _resolving(effect: Effect, place: str | None) -> str:
    status = None if effect.resolves_as == "stands" else effect.resolves_as
    if place is None:
        operation = {"op": "resolve", "id": effect.id, "because": effect.node}
        return json.dumps(operation | ({"status": status} if status else {}))
    option = f" --status {status}" if status else ""
    return f"epistemic resolve {quote(effect.id)} --because {effect.node}{option}{place}"


def _effect(effect: Effect) -> str:
    if effect.reason and effect.verdict:
        return f"{effect.verdict} and logged, with no move, since {effect.reason}"
    if effect.reason:
        return f"left alone, since {effect.reason}"
    if effect.holds_when:
        scope = "every case" if effect.holds_when == "true" else f"`{effect.holds_when}`"
        open = ". It stays contested until it is resolved" * effect.was_contested
        return f"{effect.change} to {scope}; its prose is as it was{open}"
    if effect.was_contested and effect.change in (None, "contested"):
        return f"{effect.verdict}, and still contested"
    return (
        f"{effect.verdict}, and now {effect.change}" if effect.change else f"{effect.verdict}, with no move"
    )


def summary(report: Report) -> str:
    counts = Counter(map(reported_as, report))
    parts = [_count(n, o) if o == "error" else f"{n} {o}" for o in OUTCOMES if (n := counts[o])]
    return ", ".join(parts) or "There are no claims or heuristics to test."


def render_verdict(
    verdict: Verdict, *, width: int | None = None, paint: Paint = unpainted, qualify: bool = False
) -> str:
    name = cell(f"{verdict.ara}:{verdict.id}" if qualify else verdict.id)
    title, outcome = cell(verdict.title), reported_as(verdict)
    if width:
        title = cut(title, max(width - len(name) - len(outcome) - 4, 10))
    lines = [f"{paint(name, 'id')} {paint(outcome, outcome)}  {paint(title, 'heading')}"]
    for part in account(verdict):
        if isinstance(part, str):
            lines += wrap(cell(part), width, _INDENT)
        elif isinstance(part, Estimated):
            lines += (f"{_INDENT}  {line}" for line in drawn_intervals(verdict.estimates, part, paint))
        else:
            lines += _table(part, paint)
    return "\n".join(lines)


def account(verdict: Verdict, with_clauses: bool = True) -> Iterator[str | Estimated | Sequence[Example]]:
    """All that is told of a verdict: sentences, its intervals, and tables of examples."""
    if verdict.verdict == "unchecked":
        yield from _labelled({"Conditions": verdict.conditions, "Falsification": verdict.falsification})
        return
    if verdict.confidence:
        yield headline(verdict)
        yield verdict.confidence
        yield from _about_estimates(verdict, verdict.confidence)
    if with_clauses and (verdict.verdict in ("falsified", "error") or verdict.named):
        yield from _labelled({"Holds when": verdict.holds_when, "Falsified when": verdict.falsified_when})
    if not verdict.confidence:
        yield headline(verdict)
        yield from filter(None, [verdict.examples or verdict.measured])
    if verdict.failure_rate_at_most:
        bound = f"{verdict.failure_rate_at_most * 100:.2g}%"
        yield f"If trials are independent, at most {bound} of them fail (95% bound)."
    if verdict.undecided:
        first = verdict.undecided_examples[0]
        gaps = [label for label, value in first.values.items() if value is None]
        cause = f", which lacks {', '.join(gaps)}" if gaps else ""
        yield f"{verdict.undecided:,} undecided, not passed. The first is {first.place}{cause}."
    yield from verdict.doubts
    if verdict.outside.trials and not verdict.outside_is_pooled:
        yield f"Beyond its scope: {tally_in_words(verdict.outside)}."
    if verdict.skipped and verdict.files:
        yield f"Not run on {some_of([f'{each.file} ({each.reason})' for each in verdict.skipped], 3)}."
    for n, proposal in enumerate(verdict.proposals):
        yield _proposal(proposal, verdict, first=n == 0)
    if verdict.dependents:
        yield f"Resting on it: {some_of([dependent.id for dependent in verdict.dependents], 20)}."
    if verdict.verdict == "falsified" and not verdict.is_news:
        yield f"It is already {verdict.status}, so this fails nothing."


def headline(verdict: Verdict) -> str:
    """The verdict's grounds in a sentence."""
    if verdict.reason:
        return verdict.reason if verdict.error else _sentence(verdict.reason, verdict)
    if finding := finding_in_words(verdict):
        return f"{finding}."
    return f"{tally_in_words(verdict).capitalize()}, from {_evidence_in_words(verdict)}."


def _evidence_in_words(verdict: Verdict) -> str:
    files = " and ".join(verdict.files) if len(verdict.files) <= 2 else _count(len(verdict.files), "file")
    return f"{_count(verdict.rows, 'row')} of {files}"


def _about_estimates(verdict: Verdict, about: Estimated) -> Iterator[str]:
    estimates = verdict.estimates
    if verdict.needed:
        needed = units_in_words(verdict.needed, about, with_column=False)
        if all(each.low is not None for each in estimates if each.needed == verdict.needed):
            yield f"About {needed} in all would decide it, if the estimate and the spread hold."
        else:
            yield f"It would take at least {needed} in all to decide it."
    elif verdict.verdict == "inconclusive" and all(estimate.low is not None for estimate in estimates):
        yield "The estimate is on the boundary, so no number of runs would decide it. Allow a margin."
    reasons = dict.fromkeys(estimate.reason for estimate in estimates if estimate.reason and estimate.group)
    yield from (f"Where there is no interval, {reason}." for reason in reasons)
    text = f"{' and '.join(dict.fromkeys(e.method for e in estimates))}, from {_evidence_in_words(verdict)}."
    if len(estimates) > 1 and verdict.verdict != "survived":
        text += f" {correction_in_words(about.percent, len(estimates))}."
    yield f"Method: {text}"


def tally_in_words(tally: Tally | Verdict) -> str:
    return f"{_count(tally.counterexamples, 'counterexample')} in {_count(tally.trials, 'trial')}"


def _sentence(reason: str, verdict: Verdict) -> str:
    starts_with_file = any(reason.startswith(each.file) for each in verdict.skipped)
    text = reason if starts_with_file else reason[0].upper() + reason[1:]
    return text if text.endswith((".", "?")) else f"{text}."


def _proposal(proposal: Proposal, verdict: Verdict, first: bool) -> str:
    lead = f"{proposal.direction.capitalize()} scope" if first else "Or"
    scope = "with no Holds when, it" if proposal.holds_when == "true" else f"`{proposal.holds_when}`"
    if proposal.direction == "wider":
        change = f"{proposal.trials - verdict.trials:,} more than now"
    else:
        change = f"leaving out {verdict.trials - proposal.trials:,}"
    return f"{lead}: {scope} has no counterexample in {_count(proposal.trials, 'trial')}, {change}."


def _table(examples: Sequence[Example], paint: Paint) -> list[str]:
    place = "at" if "at" not in examples[0].values else "@"
    rows = [
        {place: cell(str(example.place))}
        | {label: value_in_words(value) for label, value in example.values.items()}
        for example in examples
    ]
    # It is not cut to the width, since a file and line are useless unless whole.
    return [f"{_INDENT} {line}" for line in as_table(list(rows[0]), rows, paint=paint).split("\n")]


def value_in_words(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    return "missing" if value is None else cut(cell(value), _WIDEST_VALUE)


def _columns(report: Report, width: int | None, paint: Paint) -> Iterator[str]:
    shapes = {tuple(source.columns): source for source in reversed(report.evidence)}
    for source in list(reversed(shapes.values()))[:_MOST_SOURCES]:
        yield paint(f"Columns of {cell(source.file)}", "heading")
        rows = [
            {"column": unparse_column(name), "values": ", ".join(cut(cell(value), 24) for value in values)}
            for name, values in source.columns.items()
            if name
        ]
        table = as_table(("column", "values"), rows[:_MOST_COLUMNS], paint=paint).split("\n")[1:]
        yield from (cut(f"   {line}", width) if width else f"   {line}" for line in table)
        if len(rows) > _MOST_COLUMNS:
            yield f"{_INDENT}… and {len(rows) - _MOST_COLUMNS:,} more"
    if len(shapes) > _MOST_SOURCES:
        yield f"… and {_count(len(shapes) - _MOST_SOURCES, 'more table')}; --draft lists them all."


def _labelled(texts: dict[str, str | None]) -> Iterator[str]:
    return (f"{label}: {text}" for label, text in texts.items() if text)


def _count(number: int, noun: str) -> str:
    return counted(number, noun) if number else f"no {plural_of(noun)}"
