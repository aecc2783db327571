"""Decides which files of a source go into a pin, and refuses a source that is unsafe or too large."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from epistemic.model.ara_files import REGULAR_MODES, File, Mode
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.kinds import Syntax, home_of
from epistemic.model.pin import Pin, read_pin
from epistemic.model.upstream_names import PIN_FILE, split_pinned_path

MAX_BYTES = 64 * 2**20
MAX_FILES = 20_000
MAX_ARAS = 200
_LONGEST_PATH = 400
_ENTRY_FOLDERS = ("logic", "trace", "staging")

Chain: TypeAlias = tuple[str, ...]
"""The names that lead from an ARA to a pin: its own pin, that one's pin, and so on. Empty for the ARA."""


@dataclass
class PinnedAra:
    pin: Pin = field(default_factory=Pin)
    files: dict[str, bytes] = field(default_factory=dict)

    def content_hash(self) -> str:
        """Line ends do not count, since git changes them from one checkout to the next."""
        digest = hashlib.sha256()
        for path, data in sorted(self.files.items()):
            digest.update(hashlib.sha256(path.encode() + b"\0" + data.replace(b"\r\n", b"\n")).digest())
        return digest.hexdigest()[:16]


def is_wanted(path: str) -> bool:
    """Files with entries, and evidence in markdown. No code, data or figures, and nothing hidden."""
    if pinned := split_pinned_path(path):
        return pinned[1] == PIN_FILE or is_wanted(pinned[1])
    if path.lower() in _ENTRY_FOLDERS:  # only a link or an empty folder is listed under such a path
        return True
    home, parts = home_of(path), path.lower().split("/")
    if home is None or any(part.startswith(".") or not part for part in parts):
        return False
    if home.syntax is Syntax.EVIDENCE:
        return parts[-1].endswith(".md")
    return home.syntax is not Syntax.PROSE or parts[0] in (*_ENTRY_FOLDERS, "paper.md")


def refuse_past_limits(sizes: Mapping[str, int]) -> None:
    """Called with the sizes of the wanted files, before any is read."""
    if len(sizes) > MAX_FILES or sum(sizes.values()) > MAX_BYTES:
        raise past_limit(f"{MAX_FILES:,} files or {MAX_BYTES // 2**20} MiB of entries")


def past_limit(limit: str) -> EpistemicError:
    hint = "Ask its authors for a slice: `epistemic export --select QUERY`."
    return EpistemicError("past-limit", f"the source is past the limit of {limit}.", hint)


def aras_among(files: Iterable[File]) -> dict[Chain, PinnedAra]:
    """Sorts the wanted files of a source into its own, and those of each ARA that it pins."""
    aras: dict[Chain, PinnedAra] = defaultdict(PinnedAra, {(): PinnedAra()})
    for file in filter(_is_kept, files):
        folder, path = split_pinned_path(file.path) or ("", file.path)
        ara = aras[tuple(folder.split("/")[1::2])]
        if path == PIN_FILE:
            ara.pin = read_pin(file.data) or Pin()
        else:
            ara.files[path] = file.data
    return dict(aras)


def _is_kept(file: File) -> bool:
    """Evidence behind a link is passed over. Entries are not, or they would seem to have vanished."""
    inner = (split_pinned_path(file.path) or ("", file.path))[1]
    if "\\" in file.path or not file.path.isprintable() or len(inner.encode()) > _LONGEST_PATH:
        problem = "has a name that is not safe to write on every system"
    elif file.mode in REGULAR_MODES:
        return inner.lower() not in _ENTRY_FOLDERS
    elif file.mode is Mode.FOLDER or inner.lower().startswith("evidence/"):
        return False
    elif file.mode is Mode.LINK:
        problem = "is a symbolic link, and those are never followed"
    else:
        problem = f"was not read: {file.data.decode()}"
    raise EpistemicError("unsafe-source", f"{file.path!r} in the source {problem}.", "Nothing was changed.")
