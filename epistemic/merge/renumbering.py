"""Makes references follow a renumbered entry, in the lines that the incoming side wrote."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from epistemic.audit.citation_parser import places_in
from epistemic.importers.markdown_fields import label_of
from epistemic.merge.ara_version import ALIASES, AraVersion, is_text
from epistemic.merge.data_rows import has_data_tables
from epistemic.merge.id_mentions import ID, Span, masked, verbatim_passages, with_ids_replaced
from epistemic.merge.text_merge import table_spans
from epistemic.model.ara_files import CONFLICTS, REGULAR_MODES, File
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.fields import Field, Shape, yaml_field
from epistemic.model.ids import NUMBERED_SLUG, match_key
from epistemic.model.kinds import TREE, Syntax, home_of
from epistemic.model.text import one_line

_SOURCE_OF_QUOTE = re.compile(r"(?:←[^←»]*|\S+\s*)$")
_SLUG = re.compile(NUMBERED_SLUG)
_YAML_KEY = re.compile(r"[\s-]*([\w ]+):")
_DEFINITION = re.compile(r"[#\s-]*(id:)?[\s\"']*")


class Renaming(NamedTuple):
    path: str
    old: str
    new: str
    everywhere: bool
    """Whether to renumber in lines that the base has too, because the id means another entry there."""


def ids_used(copy: AraVersion) -> set[str]:
    texts = (file.data.decode() for file in copy.files.values() if holds_references(file) and is_text(file))
    return {id for text in texts for id in ID.findall(text)}


class Renumbering:
    def __init__(self, base: AraVersion, theirs: AraVersion, renamings: list[Renaming]) -> None:
        self._base, self._theirs = base, theirs
        self._by_id: dict[str, list[Renaming]] = defaultdict(list)
        for renaming in renamings:
            self._by_id[renaming.old].append(renaming)
        self._by_key = {match_key(id): id for id in self._by_id}
        self._shared = self._ids_of_two_kinds() if renamings else set()
        self._any_everywhere = any(renaming.everywhere for renaming in renamings)
        self._quotes: set[str] = set()
        """The words of each quote that holds a renumbered id."""
        self.warnings: list[Diagnostic] = []

    def renumbered(self) -> AraVersion:
        if not self._by_id:
            return self._theirs
        texts = dict(self._texts())
        self._quotes = {
            one_line(quote)
            for text in texts.values()
            for match in verbatim_passages(text)
            if (quote := match["quote"] or match["plain_quote"]) and self._names_any(quote)
        }
        rewritten = {path: self._rewritten(path, text) for path, text in texts.items()}
        if self._quotes:
            rewritten = {
                path: self._with_quotes_updated(text, texts, rewritten) for path, text in rewritten.items()
            }
        files = self._theirs.files
        return self._theirs.with_files(
            files[path]._replace(data=text.encode())
            for path, text in rewritten.items()
            if text != texts[path]
        )

    def _texts(self) -> Iterator[tuple[str, str]]:
        """The files that may hold references to a renumbered entry."""
        tree = self._theirs.files.get(TREE)
        for path, file in self._theirs.files.items():
            is_inherited = file == self._base.files.get(path) and not self._any_everywhere
            if is_inherited or not holds_references(file):
                continue
            is_on_record = tree and hashlib.sha256(file.data).hexdigest().encode() in tree.data
            if not is_text(file):
                self._warn("this file is not UTF-8, so its ids were not renumbered.", path, 1)
            elif not (path.startswith("evidence/") and is_on_record):
                yield path, file.data.decode()

    def _rewritten(self, path: str, text: str) -> str:
        old = self._base.files.get(path)
        inherited = set(old.data.decode(errors="replace").splitlines()) if old else set()
        passages = list(verbatim_passages(text))
        # An id in these may be a reference or a value. It is left, and the user is told.
        unclear = [match.span() for match in passages if match["fence"]] + self._data_in(path, text)
        clear = masked(text, (match.span() for match in passages if not match["fence"]))
        versions = (version.splitlines(keepends=True) for version in (text, clear, masked(clear, unclear)))
        lines = []
        for number, (line, unquoted, visible) in enumerate(zip(*versions, strict=True), 1):
            is_inherited = line.rstrip("\r\n") in inherited
            if not is_inherited and unquoted != visible:
                left = (set(ID.findall(unquoted)) - set(ID.findall(visible))) & self._by_id.keys()
                for id in sorted(left):
                    self._warn(f"{id} was renumbered, but not here, where it may be data.", path, number)
            if self._any_everywhere or not is_inherited:
                line = self._line(path, number, line, visible, is_inherited)
            lines.append(line)
        return "".join(lines)

    def _data_in(self, path: str, text: str) -> list[Span]:
        """The tables of results in a file of evidence, and the passages that some source quotes from it."""
        if not path.startswith("evidence/"):
            return []
        quoted = (re.finditer(r"\s+".join(map(re.escape, quote.split())), text) for quote in self._quotes)
        spans = [match.span() for matches in quoted for match in matches]
        return [*spans, *table_spans(text)] if has_data_tables(path) else spans

    def _with_quotes_updated(self, text: str, before: dict[str, str], after: dict[str, str]) -> str:
        """A quote changes only if it quotes words of the ARA itself that have just been renumbered."""
        for match in reversed(list(verbatim_passages(text))):
            quote = match["quote"] or match["plain_quote"]
            if not quote or one_line(quote) not in self._quotes:
                continue
            new = self._line("", 0, quote, quote, is_inherited=False)
            source = _SOURCE_OF_QUOTE.search(text, max(match.start() - 200, 0), match.start())
            for place in places_in(source[0])[:1] if source else ():
                cited = (path for path in before if place.path is None or _is_named(path, place.path))
                words = one_line(new)
                if (place.path or place.anchor) and any(
                    one_line(after[path]).count(words) > one_line(before[path]).count(words) for path in cited
                ):
                    text = text[: match.start()] + match[0].replace(quote, new) + text[match.end() :]
        return text

    def _line(self, path: str, number: int, line: str, visible: str, is_inherited: bool) -> str:
        if path == ALIASES:
            before, label, rest = line.partition("target:")
            target, comma, rest = rest.partition(",")
            return before + label + self._line(TREE, number, target, target, is_inherited) + comma + rest

        def renamed(id: str, at: int) -> str:
            known = id if id in self._by_id else self._by_key.get(match_key(id))
            if known is None:
                return id
            if (slug := _SLUG.match(line, at)) and self._is_id_of_entry(slug[0]):
                return id
            field = _field_on(path, line)
            if (field and field.shape is Shape.CODE) or (known != id and not (field and field.link)):
                return id  # ids in a clause are data, and in prose H1 seldom means H01
            choices = [r for r in self._by_id[known] if r.everywhere or not is_inherited]
            if choices and known in self._shared and path:
                choices = [r for r in choices if _points_into(r.path, path, line[:at], field)]
                if not choices and not _DEFINITION.fullmatch(line[:at]):
                    message = f"{id} is the id of entries in two files, so it was left as it is here."
                    self._warn(message, path, number)
            return choices[0].new if choices else id

        return with_ids_replaced(line, visible, renamed)

    def _is_id_of_entry(self, word: str) -> bool:
        """`N02-baseline` may be an id of its own, or N02 followed by a word."""
        documents = filter(None, map(self._theirs.parts, self._theirs.files))
        return any((match_key(word), 1) in document.entries for document in documents)

    def _names_any(self, text: str) -> bool:
        return not self._by_id.keys().isdisjoint(ID.findall(text))

    def _warn(self, message: str, path: str, line: int) -> None:
        self.warnings.append(Diagnostic("unclear-reference", message, path, line, hint="Check it."))

    def _ids_of_two_kinds(self) -> set[str]:
        """The renumbered ids that two files define, as when O29 is both an observation and a node."""
        homes = defaultdict(set)
        inherited = ids_used(self._base) & self._by_id.keys()
        for path, file in self._theirs.files.items():
            if (inherited or file != self._base.files.get(path)) and (document := self._theirs.parts(path)):
                for part in document.entries.values():
                    if part.name in self._by_id:
                        homes[part.name].add(path)
        return {id for id, paths in homes.items() if len(paths) > 1}


def _is_named(path: str, cited: str) -> bool:
    return path.startswith(f"{cited}/") or path.rpartition("/")[2] == cited.rpartition("/")[2]


def holds_references(file: File) -> bool:
    """Whether ids in this file are references. Code and data are never rewritten."""
    home = home_of(file.path) if file.mode in REGULAR_MODES else None
    is_prose_or_entries = home and (home.syntax is not Syntax.EVIDENCE or file.path.endswith(".md"))
    return bool(is_prose_or_entries) or file.path == CONFLICTS


def _field_on(path: str, line: str) -> Field | None:
    if path.lower().endswith(".md"):
        label = label_of(line)
        return label and label.known
    key = _YAML_KEY.match(line)
    return yaml_field(key[1]) if key else None


def _points_into(home: str, path: str, before: str, field: Field | None) -> bool:
    """Whether an id that two files hold means the one in `home`."""
    if before.endswith(("#", ":")):
        return before[:-1].endswith((home.rpartition("/")[2], home.partition("/")[0]))
    return home == TREE if field and field.name == "bound_to" else path == home
