"""Small ARAs as text, and a merge of them with no folder or store."""

from epistemic.importers.ara_file import entries_in
from epistemic.merge.ara_merge import Incoming, three_way
from epistemic.merge.ara_version import AraVersion
from epistemic.merge.field_resolution import Side
from epistemic.model.ara_files import File

CLAIMS, TREE, STAGING = "logic/claims.md", "trace/exploration_tree.yaml", "staging/observations.yaml"
DAY, INDEX = "trace/sessions/2026-03-09_001.yaml", "trace/sessions/session_index.yaml"
ALIASES, CONFLICTS = "trace/aliases.yaml", "trace/merge_conflicts.yaml"


def copy_of(files):
    return AraVersion(
        File(path, text if isinstance(text, bytes) else text.encode()) for path, text in files.items()
    )


class Result:
    def __init__(self, merged):
        self.merged, self.renumbered = merged, merged.renumbered
        self.files = {
            path: file.data.decode("utf-8", "surrogateescape") for path, file in merged.files.items()
        }
        self.conflicts = [tuple(conflict.place) for conflict in merged.open_conflicts]

    def __getitem__(self, path):
        return self.files[path]

    def entries(self, path):
        return [entry for entry in entries_in(self.merged.files[path]) if entry.kind != "section"]


def merged(base, ours, theirs, *, keep=None, source="theirs"):
    choices = {name: Side(side) for name, side in (keep or {}).items()}
    incoming = Incoming(copy_of(theirs), source, source)
    return Result(three_way(copy_of(base), copy_of(ours), incoming, keep=choices))


def merged_file(path, base, ours, theirs, **options):
    return merged({path: base}, {path: ours}, {path: theirs}, **options)


def claim(id, title, **fields):
    labels = {name: name.replace("_", " ").capitalize() for name in fields}
    return f"\n## {id}: {title}\n" + "".join(
        f"- **{labels[name]}**: {text}\n" for name, text in fields.items()
    )


def node(id, title, indent=2, **fields):
    lines = [
        f"- id: {id}",
        *(f"  {name}: {text}" for name, text in {"type": "experiment", "title": title, **fields}.items()),
    ]
    return "".join(f"{' ' * indent}{line}\n" for line in lines)
