"""`check --official`: what the official ARA checklist (Seal Level 1) and parser would refuse."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial

from epistemic.audit.official_faults import CANONICAL_HINT, OfficialFault, as_diagnostics
from epistemic.audit.official_tree_rules import tree_faults
from epistemic.export.empty_ara import (
    EVIDENCE_INDEX,
    EVIDENCE_INDEX_HEADER,
    LAYER_INDEX,
    PAPER,
    front_matter_lines,
    required_files,
)
from epistemic.export.markdown_text import label_of
from epistemic.importers.source_text import Source
from epistemic.importers.yaml_values import load
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.fields import as_text, field_name, labelled_field
from epistemic.model.kinds import CLAIMS, KINDS, TASTE_LOG, home_of
from epistemic.store.view import View
from epistemic.store.where import Where

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_LAYER_INDEX_HEADING = re.compile(r"^(#+ +)layer index", re.IGNORECASE | re.MULTILINE)
_BOLD_LABEL = re.compile(r"^([-*] \*\*)([^*\n]+)(\*\*:)", re.MULTILINE)
# For each kind: how its heading must start, an example of that, and the fields that are found by their label.
_OFFICIAL_ENTRIES = {
    "claim": (
        r"## C\d+(:| [—–-] )",
        "## C01: title",
        ("statement", "conditions", "status", "falsification", "proof", "depends_on"),
    ),
    "concept": (r"## ", "## term", ("conditions",)),
    "experiment": (r"## E\d+", "## E01: title", ("verifies", "proof")),
    "heuristic": (r"## H\d+", "## H01: title", ("rationale",)),
    "problem": (r"### ", "### O1: title", ()),
    "related_work": (r"## RW\d+", "## RW01: title", ("doi",)),
}


def official_findings(view: View) -> Iterator[Diagnostic]:
    return as_diagnostics(official_faults(view), view.only_ara())


def official_faults(view: View) -> list[OfficialFault]:
    """Every fault of the one ARA in view."""
    return [fault for rule in _RULES for fault in rule(view)]


def _missing_files(view: View) -> Iterator[OfficialFault]:
    homes = {home_of(path): path for path in view.paths() if path.lower().startswith(("logic/", "trace/"))}
    for path, data, _ in required_files(view.title_or_name(), _year(view)):
        if view.mode_of(path):
            continue
        fault = OfficialFault("official-file", "the official checklist wants this file.", path)
        if other := homes.get(home_of(path)) if path.startswith(("logic/", "trace/")) else None:
            yield fault._replace(hint=f"Rename {other}.")
        else:
            yield fault._replace(fix=partial(_appended, data.decode()))


def _paper_faults(view: View) -> Iterator[OfficialFault]:
    if (text := _text_of(view, PAPER)) is None:
        return
    fault = partial(OfficialFault, "official-file", file=PAPER)
    wanted = front_matter_lines(view.title_or_name(), _year(view))
    if not text.startswith("---"):
        front_matter = f"---\n{''.join(wanted.values())}---\n\n"
        yield fault("there is no front matter.", fix=lambda old: front_matter + old)
    elif (keys := _front_matter_keys(text)) is None:
        yield fault("the front matter is not a YAML mapping between two `---` lines.", hint="Mend it.")
    elif lacking := [key for key in wanted if key not in keys]:
        lines = "".join(wanted[key] for key in lacking)
        yield fault(f"the front matter lacks {', '.join(lacking)}.", fix=partial(_with_front_matter, lines))
    if "Layer Index" not in text:
        yield fault("there is no section called Layer Index.", fix=_with_layer_index)


def _evidence_index_faults(view: View) -> Iterator[OfficialFault]:
    text = _text_of(view, EVIDENCE_INDEX)
    if text is not None and not re.search(r"^[ |:]*-[ |:-]*\|", text, re.MULTILINE):
        paths = (path for path in view.column("file", Where("evidence")) if path != EVIDENCE_INDEX)
        rows = (path.removeprefix("evidence/").replace("|", r"\|") for path in sorted(paths))
        table = EVIDENCE_INDEX_HEADER + "".join(f"| {row} | |\n" for row in rows)
        message = "there is no table that lists the evidence."
        yield OfficialFault("official-file", message, EVIDENCE_INDEX, fix=partial(_appended, table))


def _heading_and_label_faults(view: View) -> Iterator[OfficialFault]:
    for kind, (heading, example, names) in _OFFICIAL_ENTRIES.items():
        path = KINDS[kind].home
        lines = (_text_of(view, path) or "").split("\n")
        entries = view.read(Where(file=path), "first in file")
        for entry, stop in zip(entries, [*(e.line for e in entries[1:]), len(lines) + 1], strict=False):
            if entry.kind != kind:
                continue
            fault = partial(OfficialFault, "official-label", file=path, line=entry.line, id=entry.id)
            if not re.match(heading, lines[entry.line - 1]):
                yield fault(f"the official tools find only headings like `{example}`.", hint=CANONICAL_HINT)
                continue
            text = "\n".join(lines[entry.line : stop - 1])
            for name in names:
                label = label_of(name, kind)
                accepted = (label, "Builds on") if name == "depends_on" else (label,)
                if name not in entry.fields or any(f"**{word}**" in text for word in accepted):
                    continue
                message, relabel = f"the official label is `**{label}**`.", partial(_relabelled, name, label)
                yield (
                    fault(message, fix=relabel)
                    if relabel(text) != text
                    else fault(message, hint=CANONICAL_HINT)
                )


def _claim_dependency_faults(view: View) -> Iterator[OfficialFault]:
    claims = view.read(Where("claim", file=CLAIMS), "first in file")
    ids, lines = {claim.id for claim in claims}, (_text_of(view, CLAIMS) or "").split("\n")
    for claim, stop in zip(claims, [*(claim.line for claim in claims[1:]), len(lines) + 1], strict=False):
        stated = " ".join(line for line in lines[claim.line : stop - 1] if "**Dependencies**" in line)
        for other_ara, id in re.findall(r"([\w.-]+:)?\b(C\d+)\b", stated):
            if other_ara or id not in ids:
                message = f"the official tools take {other_ara}{id} under Dependencies for this ARA's {id}."
                hint = "Put it under `Builds on`." if other_ara else "Correct the id, or add the claim."
                yield OfficialFault("official-label", message, CLAIMS, claim.line, claim.id, hint)


def _taste_faults(view: View) -> Iterator[OfficialFault]:
    for item in view.read(Where(file=TASTE_LOG), "first in file"):
        is_whole = re.search(r"#T\d+$", item.id) and all(map(item.fields.get, ("tag", "object")))
        if "target" in item.fields and not is_whole:
            message = "a taste entry needs an `id` such as T01, a `tag` and an `object`."
            target = as_text(item.fields["target"]) or ""
            yield OfficialFault("official-taste", message, TASTE_LOG, item.line, target, "Add them.")


def _text_of(view: View, path: str) -> str | None:
    file = view.file(path)
    return Source(path, file.data).text if file else None


def _year(view: View) -> int:
    """The year of the first day's record or, if there is none, this year."""
    years = (re.match(r"\d{4}(?=-)", id) for id in view.column("id", Where("session")))
    return min((int(year[0]) for year in years if year), default=date.today().year)


def _front_matter_keys(text: str) -> list[str] | None:
    found = _FRONT_MATTER.match(text)
    try:
        document = load(PAPER, found[1].encode())[0] if found else None
    except EpistemicError:
        return None
    return list(document.data) if document and type(document.data) is dict else None


def _with_front_matter(lines: str, text: str) -> str:
    return _FRONT_MATTER.sub(lambda found: f"---\n{found[1]}{lines}---", text, count=1)


def _with_layer_index(text: str) -> str:
    respelt = _LAYER_INDEX_HEADING.sub(r"\1Layer Index", text, count=1)
    return respelt if respelt != text else _appended(LAYER_INDEX, text)


def _appended(more: str, text: str) -> str:
    return f"{text.rstrip()}\n\n{more}" if text.strip() else more


def _relabelled(name: str, label: str, text: str) -> str:
    """Gives this label to each `- **Other label**:` that names the same field."""

    def official(found: re.Match[str]) -> str:
        known = labelled_field(found[2])
        is_same_field = (known.name if known else field_name(found[2])) == name and found[2] != "Builds on"
        return f"{found[1]}{label}{found[3]}" if is_same_field else found[0]

    return _BOLD_LABEL.sub(official, text)


_RULES: tuple[Callable[[View], Iterator[OfficialFault]], ...] = (
    _missing_files,
    _paper_faults,
    _evidence_index_faults,
    _heading_and_label_faults,
    _claim_dependency_faults,
    _taste_faults,
    tree_faults,
)
