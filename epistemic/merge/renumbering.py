"""Makes references follow a renumbered entry, in the lines that the incoming side wrote."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from epistemic.importers.markdown_fields import label_of
from epistemic.merge.ara_version import ALIASES, CONFLICTS, Copy, is_text
from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.fields import YAML_KEYS, Field, Shape, field_name
from epistemic.model.ids import NUMBERED_ID, match_key
from epistemic.model.vocabulary import KINDS, TREE, Syntax, home_of

_BEFORE, _AFTER = r"(?:(?<![A-Za-z0-9_])|(?<=\\[nt]))", r"(?![A-Za-z0-9_])"
ID = re.compile(rf"{_BEFORE}{NUMBERED_ID}{_AFTER}")
_OWN_PLACES = "|".join((*KINDS, "trace", "tree", "logic", "staging", "dead_end", "id", "see"))
_REFERENCE = re.compile(
    # A file's name stays, since the file keeps it; so does an id in another ARA, as in `resnet:C16`.
    r"(?P<file>(?<![\w./-])(?:[\w./-]*\w\.[a-z]\w{0,7}|(?:evidence|src)/[\w./-]+)(?![\w]))"
    rf"|(?P<foreign>(?<![\w./-])(?!(?:{_OWN_PLACES})s?:)[a-z][\w-]*:{NUMBERED_ID}{_AFTER})"
    rf"|{_BEFORE}(?P<prefix>[A-Z]+)(?P<low>\d{{1,9}})(?P<dash>[–-]|\s*(?:[–~]|\.\.\.?)\s*(?=(?P=prefix)))"
    rf"(?P<again>(?P=prefix))?(?P<high>\d{{1,9}}){_AFTER}"
    rf"|{_BEFORE}(?P<id>{NUMBERED_ID}|[a-z]{{1,2}}\d+){_AFTER}"
)
_YAML_KEY = re.compile(r"[\s-]*([\w ]+):")
_DEFINITION = re.compile(r"[#\s-]*(id:)?[\s\"']*")
_LONGEST_RANGE = 200


class Renaming(NamedTuple):
    path: str
    old: str
    new: str
    everywhere: bool
    """The incoming side never saw the base's entry of that id, so even lines like the base's are its own."""


def ids_used(copy: Copy) -> set[str]:
    texts = (file.data.decode() for file in copy.files.values() if _holds_references(file) and is_text(file))
    return {id for text in texts for id in ID.findall(text)}


class Renumbering:
    def __init__(self, base: Copy, theirs: Copy, renamings: list[Renaming]) -> None:
        self._base, self._theirs = base, theirs
        self._by_id: dict[str, list[Renaming]] = defaultdict(list)
        for renaming in renamings:
            self._by_id[renaming.old].append(renaming)
        self._by_key = {match_key(id): id for id in self._by_id}
        self._shared = self._ids_of_two_kinds() if renamings else set()
        self._any_everywhere = any(renaming.everywhere for renaming in renamings)
        self.doubts: list[Diagnostic] = []

    def renumbered(self) -> Copy:
        return self._theirs.with_files(self._files()) if self._by_id else self._theirs

    def _files(self) -> Iterator[File]:
        tree = self._theirs.files.get(TREE)
        for path, file in self._theirs.files.items():
            old = self._base.files.get(path)
            if (file == old and not self._any_everywhere) or not _holds_references(file):
                continue
            if not is_text(file):
                message = "this file is not UTF-8, so its ids were not renumbered."
                self.doubts.append(Diagnostic("unclear-reference", message, path, 1, hint="Check it."))
                continue
            if (
                path.startswith("evidence/")
                and tree
                and hashlib.sha256(file.data).hexdigest().encode() in tree.data
            ):
                continue  # evidence on record by its hash stays as it is
            inherited = set(old.data.splitlines()) if old else set()
            lines = file.data.splitlines(keepends=True)
            for index, line in enumerate(lines):
                is_inherited = line.rstrip(b"\r\n") in inherited
                if self._any_everywhere or not is_inherited:
                    lines[index] = self._line(path, index + 1, line.decode(), is_inherited).encode()
            if (data := b"".join(lines)) != file.data:
                yield file._replace(data=data)

    def _line(self, path: str, number: int, line: str, is_inherited: bool) -> str:
        if path == ALIASES:
            before, label, rest = line.partition("target:")
            target, comma, rest = rest.partition(",")
            return before + label + self._line(TREE, number, target, is_inherited) + comma + rest

        def renamed(id: str, at: int) -> str:
            known = id if id in self._by_id else self._by_key.get(match_key(id))
            if known is None:
                return id
            field = _field_on(path, line)
            if (field and field.shape is Shape.CODE) or (known != id and not (field and field.link)):
                return id  # a clause speaks of data; and in prose, H1 is seldom H01
            choices = [r for r in self._by_id[known] if r.everywhere or not is_inherited]
            if choices and known in self._shared:
                choices = [r for r in choices if _points_into(r.path, path, line[:at], field)]
                if not choices and not _DEFINITION.fullmatch(line[:at]):
                    message = f"{id} is the id of entries in two files, so it was left as it is here."
                    self.doubts.append(
                        Diagnostic("unclear-reference", message, path, number, hint="Check it.")
                    )
            return choices[0].new if choices else id

        def replaced(match: re.Match[str]) -> str:
            if match["id"]:
                return renamed(match["id"], match.start())
            if not match["prefix"]:
                return match[0]
            prefix, low, high = match.group("prefix", "low", "high")
            if not 0 < int(high) - int(low) <= _LONGEST_RANGE:
                last = renamed(prefix + high, match.start()) if match["again"] else high
                return renamed(prefix + low, match.start()) + match["dash"] + last
            members = [f"{prefix}{n:0{len(low)}}" for n in range(int(low), int(high) + 1)]
            now = [renamed(id, match.start()) for id in members]
            return match[0] if now == members else " / ".join(now)  # a comma would end a YAML value

        return _REFERENCE.sub(replaced, line)

    def _ids_of_two_kinds(self) -> set[str]:
        """O29 may be an observation and also a node."""
        homes = defaultdict(set)
        inherited = ids_used(self._base) & self._by_id.keys()
        for path, file in self._theirs.files.items():
            if (inherited or file != self._base.files.get(path)) and (
                document := self._theirs.document(path)
            ):
                for part in document.entries.values():
                    if part.name in self._by_id:
                        homes[part.name].add(path)
        return {id for id, paths in homes.items() if len(paths) > 1}


def _holds_references(file: File) -> bool:
    """Code and data are never rewritten."""
    home = home_of(file.path) if file.mode in (Mode.FILE, Mode.EXECUTABLE) else None
    is_prose_or_entries = home and (home.syntax is not Syntax.EVIDENCE or file.path.endswith(".md"))
    return bool(is_prose_or_entries) or file.path == CONFLICTS


def _field_on(path: str, line: str) -> Field | None:
    if path.lower().endswith(".md"):
        label = label_of(line)
        return label and label.known
    key = _YAML_KEY.match(line)
    return YAML_KEYS.get(field_name(key[1])) if key else None


def _points_into(home: str, path: str, before: str, field: Field | None) -> bool:
    """Whether an id that two files hold means the one in `home`."""
    if before.endswith(("#", ":")):
        return before[:-1].endswith((home.rpartition("/")[2], home.partition("/")[0]))
    return home == TREE if field and field.name == "bound_to" else path == home
