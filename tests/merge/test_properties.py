"""Random work on two sides, checked against a model that knows each entry by a secret name."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from epistemic.importers.ara_file import entries_in
from epistemic.merge.ara_version import parts_of
from epistemic.merge.line_merge import merge_lines
from epistemic.model.ara_files import File
from tests.merge.sides import CLAIMS, TREE, claim, merged, merged_file, node

FIELDS = {"C": ("statement", "conditions"), "N": ("result", "lesson")}
STEPS = st.lists(
    st.tuples(
        st.sampled_from(["add", "add", "edit"]), st.sampled_from("CN"), st.integers(0, 9), st.integers(0, 9)
    ),
    max_size=6,
)
LAYOUTS = st.tuples(st.sampled_from([0, 2, 4]), st.sampled_from(["\n", "\r\n"]))


def worked(entries, steps, who):
    """Entries by title, which never changes; each may name another, and a node may have a parent."""
    entries = {title: dict(entry) for title, entry in entries.items()}
    for number, (action, kind, pick, other) in enumerate(steps):
        alike = [title for title in entries if entries[title]["id"][0] == kind]
        if action == "add":
            entries[f"{who}-{number}"] = {
                "id": f"{kind}{len(alike) + 1:02}",
                "names": list(entries)[other % len(entries)] if entries else None,
                "parent": alike[pick % len(alike)] if kind == "N" and alike and pick % 3 else None,
                **dict.fromkeys(FIELDS[kind], "first"),
            }
        elif alike and not who.endswith("later"):
            entries[alike[pick % len(alike)]][FIELDS[kind][other % 2]] = f"by-{who}-{number}"
    return entries


def written(entries, layout=(2, "\n")):
    def fields(entry):
        context = {"context": f"see {entries[entry['names']]['id']}"} if entry["names"] else {}
        return {name: entry[name] for name in FIELDS[entry["id"][0]]} | context

    def nodes(parent, indent):
        text = ""
        for title, entry in entries.items():
            if entry["id"][0] == "N" and entry["parent"] == parent:
                children = nodes(title, indent + 2 + layout[0])
                text += node(entry["id"], title, indent, **fields(entry))
                text += f"{' ' * indent}  children:\n{children}" if children else ""
        return text

    claims = "".join(claim(e["id"], title, **fields(e)) for title, e in entries.items() if e["id"][0] == "C")
    files = {CLAIMS: f"# Claims\n{claims}", TREE: f"tree:\n{nodes(None, layout[0])}"}
    return {path: text.replace("\n", layout[1]) for path, text in files.items()}


def check(result, base, ours, theirs):
    entries = result.entries(CLAIMS) + result.entries(TREE)
    assert sorted(entry.title for entry in entries) == sorted({*ours, *theirs})
    ids = {entry.title: entry.id for entry in entries}
    assert len(set(ids.values())) == len(ids)
    assert all(ids[title] == entry["id"] for title, entry in ours.items())
    conflicts = set()
    for entry in entries:
        old, our, their = (side.get(entry.title) for side in (base, ours, theirs))
        model = our or their
        assert entry.fields.get("context") == (model["names"] and f"see {ids[model['names']]}")
        assert entry.fields.get("parent") == (model["parent"] and [ids[model["parent"]]])
        for name in FIELDS[entry.id[0]]:
            assert entry.fields[name] == (their if old and our[name] == old[name] else model)[name]
            if old and len({old[name], our[name], their[name]}) == 3:
                conflicts.add((entry.id, name))
    assert set(result.conflicts) == conflicts


@pytest.mark.slow
@settings(max_examples=150)
@given(STEPS, STEPS, STEPS, STEPS, LAYOUTS, LAYOUTS)
def test_every_change_lands_once_and_references_follow(
    first, our_steps, their_steps, later, layout, their_layout
):
    base = worked({}, first, "base")
    ours, theirs = worked(base, our_steps, "ours"), worked(base, their_steps, "theirs")
    base_files, their_files = written(base, layout), written(theirs, their_layout)
    result = merged(base_files, written(ours, layout), their_files)
    check(result, base, ours, theirs)
    assert all(set(re.findall("\r?\n", result[path])) == {layout[1]} for path in (CLAIMS, TREE))
    assert merged(base_files, result.files, their_files).files == result.files
    theirs = worked(theirs, later, "theirs-later")
    check(merged(base_files, result.files, written(theirs, their_layout)), base, ours, theirs)


@given(STEPS, STEPS, STEPS)
def test_only_the_lines_that_they_changed_are_touched(first, our_steps, their_steps):
    base = worked({}, first, "base")
    ours, theirs = written(worked(base, our_steps, "ours")), written(worked(base, their_steps, "theirs"))
    result = merged(written(base), ours, theirs)
    for path, text in ours.items():
        pending = iter(result[path].splitlines())
        replaceable = re.compile(r"first|by-base")
        assert all(line in pending for line in text.splitlines() if not replaceable.search(line))


LINES = st.lists(st.sampled_from(["a", "b", "c", "d", "e", "f", ""]), max_size=8)


@settings(max_examples=300)
@given(LINES, LINES, st.booleans())
def test_a_change_on_one_side_alone_is_taken(base, changed, keep_both):
    for ours, theirs in ((base, changed), (changed, base), (changed, changed)):
        assert merge_lines(base, ours, theirs, keep_both=keep_both) == (changed, changed)


@settings(max_examples=300)
@given(LINES, LINES, LINES)
def test_a_clean_merge_of_lines_drops_no_new_line(base, ours, theirs):
    with_ours, with_theirs = merge_lines(base, ours, theirs, keep_both=True)
    assert set(ours) - set(base) <= set(with_ours)
    assert set(theirs) - set(base) <= set(with_theirs)


def test_every_field_of_real_aras_can_be_changed_beside_another(shared):
    tried = 0
    for place in sorted([*shared.glob("aras/*/logic/**/*.md"), *shared.glob("aras/*/[ts]*/**/*.yaml")]):
        path = "/".join(place.relative_to(shared).parts[2:])
        file = File(path, place.read_bytes())
        document = parts_of(file)
        words = re.findall(r" (?:the|and|with) (?=[a-z]{4})", text := file.data.decode())
        if not document or document.fault or len(words) < 2 or len(entries_in(file)) < 3:
            continue
        first, last = text.index(words[0]), text.rindex(words[-1])
        if "\n\n" not in text[first:last]:
            continue
        ours, theirs = f"{text[:first]} ours{text[first:]}", f"{text[:last]} theirs{text[last:]}"
        assert merged_file(path, text, ours, theirs).files == {
            path: f"{theirs[:first]} ours{theirs[first:]}"
        }, place
        tried += 1
    assert tried > 20
