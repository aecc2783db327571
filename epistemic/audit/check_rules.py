"""`check`. A rule is a function that yields findings, and RULES lists them."""

from collections.abc import Callable, Iterator

from epistemic.audit.changed_premises import changed_premise_findings, invalid_pins
from epistemic.audit.check_codes import SEVERITIES, finding
from epistemic.audit.citation_parser import is_blank
from epistemic.audit.dependency_cycles import dependency_cycles
from epistemic.audit.open_contradictions import open_contradictions
from epistemic.audit.reference_rules import changed_evidence, dangling_references, false_sources
from epistemic.audit.stale_observations import IDLE_DAYS, stale_observations
from epistemic.audit.standing import with_standing
from epistemic.audit.ungrounded import find_ungrounded
from epistemic.audit.unsettled_merges import unsettled_merges
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.status import FALLEN
from epistemic.query.language.parser import parse_falsifier, parse_scope
from epistemic.store.view import View
from epistemic.store.where import BELIEF, HELD, Where

_MOST_NAMED = 12


def check(view: View, *, official: bool = False) -> list[Diagnostic]:
    """Every finding, in the order of the files. `official` adds what the official ARA tools would refuse."""
    rules = RULES
    if official:
        from epistemic.audit.official_rules import official_findings

        rules += (official_findings,)
    findings = [found for own in map(view.within, view.aras) for rule in rules for found in rule(own)]
    return sorted(findings, key=lambda found: (found.ara or "", found.file or "", found.line or 0))


def unread_places(view: View) -> Iterator[Diagnostic]:
    for found in (*view.diagnostics(), *view.duplicates()):
        yield found._replace(severity=SEVERITIES.get(found.code, found.severity))


def cycles(view: View) -> Iterator[Diagnostic]:
    for cycle in dependency_cycles(view):
        first, *others = sorted(cycle, key=lambda head: (head.ara not in view.aras, not head.is_belief))
        named = ", ".join(map(view.name_of, others[:_MOST_NAMED])) + (", …" if others[_MOST_NAMED:] else "")
        message = f"depends on itself{f' through {named}' if others else ''}."
        found = finding("dependency-cycle", first, message, "Keep only the dependency that is a premise.")
        if not first.is_belief:
            found = found._replace(severity="note", hint="The trace is never rewritten, so this may stay.")
        yield found


def unfalsifiable_claims(view: View) -> Iterator[Diagnostic]:
    needed = ("falsification", "falsified_when", "conditions", "holds_when")
    for claim in view.read(Where("claim", status=HELD), only=needed):
        if is_blank(claim.falsification) and is_blank(claim.falsified_when):
            hint = "Add a Falsification: the result that would show it wrong."
            yield finding("missing-falsifier", claim, "does not say what would falsify it.", hint)
        if is_blank(claim.conditions) and is_blank(claim.holds_when):
            hint = "Add Conditions: where it was seen to hold."
            yield finding("missing-scope", claim, "does not say where it holds.", hint)


def invalid_clauses(view: View) -> Iterator[Diagnostic]:
    clauses = ("holds_when", "falsified_when")
    for belief in view.read(Where(BELIEF, status=HELD, has=clauses), only=clauses):
        for label, parse, clause in (
            ("Holds when", parse_scope, belief.holds_when),
            ("Falsified when", parse_falsifier, belief.falsified_when),
        ):
            try:
                if clause:
                    parse(clause)
            except EpistemicError as error:
                message = f"has a `{label}` that can't be run: {error.message}"
                yield finding("invalid-clause", belief, message, error.hint or "Correct the clause.")


def refuted_premises(view: View) -> Iterator[Diagnostic]:
    undermined = with_standing(view, "undermined")
    for head in view.heads(undermined):
        if head.status not in FALLEN:
            hint = "Revise it or, if it stands without that premise, `acknowledge` the link."
            state = "is supported, but " if head.status == "supported" else ""
            yield finding("refuted-premise", head, f"{state}{undermined[head.serial].reason}.", hint)


def contradictions(view: View) -> Iterator[Diagnostic]:
    found = open_contradictions(view)
    for head in view.heads(found):
        hint = "`resolve` it, on a person's word or on new evidence."
        reason, cause = found[head.serial]
        if cause and head.ara not in view.aras:  # the finding belongs at our own side of it
            ours = view.heads([cause])[0]
            hint = "Settle it with `close`, once they have answered or you know better."
            if not ours.is_belief:
                message = f"contradicts {view.name_of(head)}, and is {ours.status}."
                yield finding("open-contradiction", ours, message, hint)
            continue
        yield finding("open-contradiction", head, reason if reason.endswith("”") else f"{reason}.", hint)


def ungrounded_claims(view: View) -> Iterator[Diagnostic]:
    """Only a supported claim is reported: a hypothesis needs no grounds yet."""
    found = find_ungrounded(view)
    for head in view.heads(found):
        if head.status == "supported":
            hint = "Cite the experiment or the evidence, in Proof or Sources."
            yield finding("ungrounded", head, f"is supported, but {found[head.serial]}.", hint)


def idle_observations(view: View) -> Iterator[Diagnostic]:
    for head in view.heads(stale_observations(view)):
        hint = (
            f"It has lain for {IDLE_DAYS} recorded days or more. Crystallize it, or `defer` it with a reason."
        )
        yield finding("stale-observation", head, "is still staged, and stale.", hint)


RULES: tuple[Callable[[View], Iterator[Diagnostic]], ...] = (
    unread_places,
    invalid_pins,
    dangling_references,
    cycles,
    unfalsifiable_claims,
    invalid_clauses,
    false_sources,
    refuted_premises,
    changed_premise_findings,
    contradictions,
    ungrounded_claims,
    idle_observations,
    changed_evidence,
    unsettled_merges,
)
