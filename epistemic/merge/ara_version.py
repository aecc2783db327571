"""One version of an ARA: its files, each parsed at most once and only if the merge needs it."""

from collections.abc import Iterable

from epistemic.importers.source_text import Source
from epistemic.merge.markdown_parts import MarkdownParts
from epistemic.merge.parts import FileParts
from epistemic.merge.prediction_parts import PredictionParts
from epistemic.merge.yaml_parts import YamlParts
from epistemic.model.ara_files import CONFLICTS, REGULAR_MODES, File
from epistemic.model.kinds import Syntax, home_of

ALIASES = "trace/aliases.yaml"


class AraVersion:
    def __init__(self, files: Iterable[File] = ()) -> None:
        self.files = {file.path: file for file in files}
        self._documents: dict[str, FileParts | None] = {}

    def parts(self, path: str) -> FileParts | None:
        if path not in self._documents:
            file = self.files.get(path)
            self._documents[path] = parts_of(file) if file else None
        return self._documents[path]

    def with_files(self, files: Iterable[File]) -> "AraVersion":
        changed = {file.path: file for file in files}
        copy = AraVersion((self.files | changed).values())
        copy._documents = {path: parsed for path, parsed in self._documents.items() if path not in changed}
        return copy


def parts_of(file: File) -> FileParts | None:
    """The file divided into parts. None for code, data and figures, which have none."""
    home = home_of(file.path)
    if not is_text(file):
        return None
    if file.path == CONFLICTS:
        return YamlParts(Source(file.path, file.data), None)
    if home is None or home.syntax is Syntax.EVIDENCE:
        return None
    source = Source(file.path, file.data)
    if home.syntax is Syntax.LINES:
        return PredictionParts(source)
    if home.syntax in (Syntax.ENTRIES, Syntax.PROSE):
        return MarkdownParts(source, home.kind)
    # Of the logs, only these two have items whose ids must be unique.
    has_ids = home.kind in ("node", "observation") or is_index(file.path) or "taste_log" in file.path.lower()
    return YamlParts(source, home.kind if has_ids else None)


def is_index(path: str) -> bool:
    return path.lower().rpartition("/")[2].startswith("session_index.")


def is_text(file: File) -> bool:
    if file.mode not in REGULAR_MODES or b"\0" in file.data:
        return False
    try:
        file.data.decode()
    except UnicodeDecodeError:
        return False
    return True
