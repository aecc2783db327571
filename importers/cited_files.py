"""Works out which files and folders of an ARA its entries cite, by path or by pattern."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import unquote

from epistemic.importers.markdown_tables import split_row
from epistemic.importers.tested_on import tested_on_patterns
from epistemic.model.ara_files import Mode
from epistemic.model.entities import Entry
from epistemic.model.fields import MARKDOWN_FIELDS, YAML_FIELDS, as_text
from epistemic.model.kinds import LinkType

_CITING_FIELDS = {"code_ref", "evidence_files", "outputs"} | {
    field.name for field in (*MARKDOWN_FIELDS, *YAML_FIELDS) if field.link is LinkType.CITES
}
_INDEX_NAMES = ("readme.md", "index.md")
_QUOTE = re.compile(r"«[^«»]*»")
_WORD = re.compile(r"[\w./*+=@~%-]+")
_PHRASE = re.compile(r"[^`\[\](),;:#|←\n]+")  # a path may hold spaces
_MARKDOWN_LINK = re.compile(r"\]\(<?([^)#>\n]{1,500})")
_PATH_TO_ARA = re.compile(r"^(?:\.\./)*(?:(?:.*/)?ara/)?")


def folders_above(path: str) -> Iterator[str]:
    """`a/b/c` gives `a/b`, then `a`."""
    while path := path.rpartition("/")[0]:
        yield path


class PathPatterns:
    """Paths and glob patterns within an ARA. As in a shell, no wildcard matches a leading dot."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._paths = set(patterns)
        self._folders = {folder for path in self._paths for folder in folders_above(path)}
        self._globs = [path.split("/") for path in self._paths if re.search(r"[*?\[]", path)]

    def matches(self, path: str) -> bool:
        return path in self._paths or any(len(glob) in _positions_after(glob, path) for glob in self._globs)

    def may_match_within(self, folder: str) -> bool:
        """Whether the folder, or something under it, could match."""
        is_named = folder in self._paths or folder in self._folders
        return is_named or any(_positions_after(glob, folder) for glob in self._globs)

    def matched_folders(self, path: str) -> list[str]:
        """The matching folders that hold this path. A folder does not stand for its hidden files."""
        return [f for f in folders_above(path) if "/." not in path[len(f) :] and self.matches(f)]


def _positions_after(glob: list[str], path: str) -> set[int]:
    """How many parts of the glob can have been used up once the whole path is matched."""

    def skipping_double_stars(positions: set[int]) -> set[int]:
        for at, part in enumerate(glob):
            if part == "**" and at in positions:
                positions.add(at + 1)
        return positions

    positions = skipping_double_stars({0})
    for name in path.split("/"):
        usable = (at for at in positions - {len(glob)} if glob[at][:1] == "." or name[:1] != ".")
        positions = skipping_double_stars(
            {at + (glob[at] != "**") for at in usable if fnmatchcase(name, glob[at])}
        )
    return positions


def patterns_within_ara(patterns: Iterable[str]) -> list[str]:
    """The patterns of a `Tested on`, as they read from the ARA's top."""
    return list(dict.fromkeys(path for pattern in patterns for path in _paths_meant(pattern, "evidence")))


def tested_on_paths(entries: Iterable[Entry]) -> PathPatterns:
    """What the entries' `Tested on` fields name within the ARA."""
    texts = (entry.tested_on or "" for entry in entries)
    return PathPatterns(patterns_within_ara(each for text in texts for each in tested_on_patterns(text)))


def stored_paths_tested_on(entry: Entry, modes: Mapping[str, Mode]) -> list[str]:
    """Which of an ARA's files the entry's `Tested on` takes in."""
    tested = tested_on_paths([entry])
    files = (path for path, mode in modes.items() if mode is not Mode.FOLDER) if entry.tested_on else ()
    return [path for path in files if tested.matches(path) or tested.matched_folders(path)]


def cited_paths(entries: Iterable[Entry]) -> PathPatterns:
    """What the entries cite. Prose that only names a file, as in "the key is in .env", does not cite it."""
    return PathPatterns(path for entry in entries for path in _paths_cited_by(entry))


def _paths_cited_by(entry: Entry) -> Iterator[str]:
    own_folder, _, own_name = entry.file.rpartition("/")
    texts = {name: as_text(value) or "" for name, value in entry.fields.items()}
    citing = [_QUOTE.sub(" ", text) for name, text in texts.items() if name in _CITING_FIELDS]
    if entry.kind == "evidence" and own_name.lower() in _INDEX_NAMES:
        citing += [cell for line in entry.body.splitlines() if "|" in line for cell in split_row(line)[:1]]
    for text in citing:
        for place in filter(_looks_like_path, map(_trimmed, _WORD.findall(text) + _PHRASE.findall(text))):
            yield from _paths_meant(place, "evidence", own_folder)
    for text in (entry.body, *texts.values()):
        for target in _MARKDOWN_LINK.findall(text):
            yield from _paths_meant(unquote(target.partition(' "')[0]), own_folder)
        for word in map(_trimmed, _WORD.findall(text)) if "evidence/" in text else ():
            if "evidence/" in word and posixpath.splitext(word)[1] and _looks_like_path(word):
                yield from _paths_meant(word)


def _trimmed(word: str) -> str:
    return re.sub(r"^\*\*(.*)\*\*$", r"\1", word.strip().rstrip("."))


def _looks_like_path(word: str) -> bool:
    """A star before any slash is emphasis or arithmetic, and not a pattern."""
    return ("/" in word or "." in word) and "*" not in word.partition("/")[0]


@lru_cache(maxsize=4096)
def _paths_meant(place: str, *folders: str) -> tuple[str, ...]:
    """People write a path from the ARA's top, from the project around it, or from one of these folders."""
    from_top = _PATH_TO_ARA.sub("", posixpath.normpath(place))
    return from_top, *(posixpath.normpath(posixpath.join(folder, place)) for folder in ("", *folders))
