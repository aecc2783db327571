"""Updates a source such as `trace/exploration_tree.yaml:12` when a merge moves the line that it cites."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from epistemic.merge.ara_version import AraVersion, is_text
from epistemic.merge.id_mentions import masked, verbatim_passages
from epistemic.merge.renumbering import holds_references
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import Diagnostic

_CITATION = re.compile(
    r"(?<![\w./\\-])(?P<path>[\w./\\-]*\w\.[A-Za-z]\w{0,7})\s?[:#]\s?"
    r"(?P<lines>L?\d{1,9}(?:(?:[-–]|,\s?)L?\d{1,9})*)(?![\w-])"
)


class LineCitations:
    """The citations by line, in three versions of an ARA, of files that differ between the two sides."""

    def __init__(
        self, base: AraVersion, ours: AraVersion, theirs: AraVersion, folder_names: Iterable[str]
    ) -> None:
        self._versions = base, ours, theirs
        self._changed = {path for path, file in theirs.files.items() if ours.files.get(path, file) != file}
        self._folder = re.compile(rf"^(\.\.?/)*(({'|'.join(map(re.escape, ('ara', *folder_names)))})/)?")
        self._citing = [list(self._citing_files(version)) for version in self._versions]
        self.warnings: list[Diagnostic] = []

    def __bool__(self) -> bool:
        return any(self._citing[1:])

    def without_numbers(self) -> list[AraVersion]:
        """The three versions with every cited line set to 0. Merging these shows where the lines end up."""
        return [
            version.with_files(self._rewritten(file, lambda *_: 0) for file in files)
            for version, files in zip(self._versions, self._citing, strict=True)
        ]

    def moved_to(self, merged: Mapping[str, File], blanked: list[AraVersion]) -> list[AraVersion]:
        """The three versions, each citing the lines as they stand in the merge of `blanked`."""
        maps = [
            {path: _LineMap(copy.files.get(path), merged.get(path)) for path in self._changed}
            for copy in blanked
        ]
        return [
            version.with_files(self._moved(file, side, maps) for file in self._citing[side])
            for side, version in enumerate(self._versions)
        ]

    def _moved(self, file: File, side: int, maps: list[dict[str, "_LineMap"]]) -> File:
        old = self._versions[0].files.get(file.path)
        # A citation that theirs did not touch must stay equal to the base's, or it would count as an edit.
        inherited = set(old.data.decode(errors="replace").splitlines()) if old and side == 2 else set()

        def new_number(path: str, number: int, citing_line: str) -> int:
            is_own = side > 0 and citing_line not in inherited
            found = maps[side if is_own else 0][path].get(number)
            if found is None and is_own:
                message = f"line {number} of {path} is cited here, and the merge changed that line."
                self.warnings.append(Diagnostic("unclear-reference", message, file.path, hint="Check it."))
            return found or number

        return self._rewritten(file, new_number)

    def _citing_files(self, version: AraVersion) -> Iterator[File]:
        names = "|".join({re.escape(path.rpartition("/")[2]) for path in self._changed})
        cited = re.compile(rf"(?:{names})\s?[:#]\s?L?\d".encode())
        for path, file in version.files.items() if names else ():
            may_cite = holds_references(file) and not path.startswith("evidence/")
            if may_cite and cited.search(file.data) and is_text(file):
                yield file

    def _rewritten(self, file: File, new_number: Callable[[str, int, str], int]) -> File:
        text = file.data.decode()
        visible = masked(text, (match.span() for match in verbatim_passages(text) if not match["code"]))
        pieces, done = [], 0
        for citation in _CITATION.finditer(visible):
            if path := self._file_named(citation["path"]):
                end = text.find("\n", citation.end())
                line = text[text.rfind("\n", 0, citation.start()) + 1 : end if end >= 0 else None].rstrip(
                    "\r"
                )
                for number in re.compile(r"\d+").finditer(text, *citation.span("lines")):
                    pieces += [text[done : number.start()], str(new_number(path, int(number[0]), line))]
                    done = number.end()
        return file._replace(data="".join([*pieces, text[done:]]).encode())

    def _file_named(self, cited: str) -> str | None:
        """People cite from the repository, from the ARA, or by the file's name alone."""
        path = self._folder.sub("", cited.replace("\\", "/"))
        files = self._versions[2].files
        named = [path] if path in files else [held for held in files if held.endswith(f"/{path}")]
        return named[0] if len(named) == 1 and named[0] in self._changed else None


class _LineMap:
    """From the line numbers of one version of a file to those of the merged file."""

    def __init__(self, old: File | None, new: File | None) -> None:
        self._old, self._new = (file.data if file else b"" for file in (old, new))

    def get(self, number: int) -> int | None:
        """None if the merge changed or removed the line."""
        if self._old == self._new:
            return number
        old, before, after, anchors = self._index
        if not 0 < number <= len(old):
            return number
        # A line that occurs several times is counted from the nearest line above it that occurs once.
        at = bisect_left(anchors, (number + 1, 0))
        old_anchor, new_anchor = anchors[at - 1] if at else (0, 0)
        words = old[number - 1]
        nth = bisect_left(before[words], number) - bisect_left(before[words], old_anchor)
        found = after[words][bisect_left(after[words], new_anchor) + nth :]
        return found[0] if found else None

    @cached_property
    def _index(self) -> tuple[list[str], dict[str, list[int]], dict[str, list[int]], list[tuple[int, int]]]:
        """Lines are compared by their words, since a merge may indent them anew or change their markup."""
        old, new = (
            [" ".join(re.findall(r"\w+", line.decode(errors="replace"))) for line in data.splitlines()]
            for data in (self._old, self._new)
        )
        before, after = _numbers_by_words(old), _numbers_by_words(new)
        anchors = [
            (at[0], after[words][0]) for words, at in before.items() if len(at) == len(after[words]) == 1
        ]
        return old, before, after, sorted(anchors)


def _numbers_by_words(lines: list[str]) -> dict[str, list[int]]:
    numbers = defaultdict(list)
    for number, words in enumerate(lines, 1):
        numbers[words].append(number)
    return numbers
