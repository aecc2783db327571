"""`what if C05 is refuted`: the beliefs that would be undermined. It changes nothing."""

from collections import Counter

from epistemic.audit.standing import would_undermine
from epistemic.model.answer import Answer
from epistemic.model.kinds import LinkType, plural_of
from epistemic.model.status import FALLEN
from epistemic.query.engine.selection_compiler import heads_in
from epistemic.query.foresight.answer_builder import AnswerItem, Size, build_answer, most_rows
from epistemic.query.foresight.premises import names_of
from epistemic.query.language import syntax as s
from epistemic.store.slice_notice import left_out_counts
from epistemic.store.view import View

SIZE = Size(rows=60, characters=12_000)


def what_if(view: View, query: s.Foresight) -> Answer:
    supposed = heads_in(view, query.targets)
    serials = {head.serial for head in supposed}
    undermined = would_undermine(view, serials)
    heads = view.heads(undermined)
    heads.sort(key=lambda head: (undermined[head.serial].depth, head.kind != "claim", head.place))
    shown = heads[: most_rows(query, SIZE)]
    vias = {head.serial: undermined[head.serial].via for head in shown}
    premises = view.heads_by_serial(via for via in vias.values() if via is not None)
    items = []
    for serial, entry in view.read_by_serial(vias).items():
        standing = undermined[serial]
        premise = premises.get(standing.via or 0) if standing.depth != 1 else None
        via = premise and view.name_beside(entry.ara, premise.ara, premise.id)
        items.append(
            AnswerItem(entry, "undermined", standing.reason, {}, {"depth": standing.depth, "via": via})
        )
    kinds = Counter(head.kind for head in heads)
    losses = ", ".join(
        f"{count:,} {kind if count == 1 else plural_of(kind)}" for kind, count in kinds.items()
    )
    losses = (losses or "nothing") + (" in this slice" if left_out_counts(view) else "")
    summary = f"Refuting {names_of(view, supposed) or 'nothing'} would undermine {losses}."
    notes = [
        f"{view.name_of(head)} is already {head.status}." for head in supposed[:3] if head.status in FALLEN
    ]
    if not heads and view.links(
        [LinkType.MENTIONS, LinkType.CITES], targets=[head.serial for head in supposed[:1]]
    ):
        name = view.name_of(supposed[0])
        notes.append(
            f"No belief that is held depends on {name}, but some entries name it. Try: what mentions {name}"
        )
    return build_answer(view, query, items, SIZE, summary, notes, Counter(undermined=len(heads) - len(shown)))
