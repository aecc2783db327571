"""Finds paths of home folders, which would tell a stranger the author's user name."""

import re

from epistemic.model.ara_files import File
from epistemic.model.diagnostics import Diagnostic

_HOMES = rb"/(?:home|Users)/|\\Users\\{1,2}"
_SHORTENED = rb"\.|\xe2\x80\xa6|(?:USER|Shared|Public)(?![\w.-])"  # dots, an ellipsis, a stand-in
_HOME = re.compile(rb"(?:%b)(?!%b)[\w.\x80-\xff-]+|/root/" % (_HOMES, _SHORTENED))
_PART_OF_MORE = re.compile(rb"[\w.]\Z")
_MOUNTED = re.compile(rb"(?:^|[\s\"'`(=\[]|file://)(?:/[\w.-]+)+$")


def personal_paths(file: File) -> Diagnostic | None:
    """One warning for a file, at the first such path in it."""
    found = [match for match in _HOME.finditer(file.data) if _is_absolute(file.data, match.start())]
    if not found:
        return None
    first = found[0]
    more = f", and {len(found) - 1} more" if len(found) > 1 else ""
    message = f"this holds a personal path, {first[0].decode(errors='replace')}{more}."
    line = file.data.count(b"\n", 0, first.start()) + 1
    return Diagnostic(
        "personal-path", message, file.path, line, hint="Shorten it before you share the export."
    )


def _is_absolute(data: bytes, at: int) -> bool:
    """`/mnt/c/Users/x` is personal; `docs/home/x` and a web address are not."""
    before = data[max(0, at - 200) : at]
    return not _PART_OF_MORE.search(before) or _MOUNTED.search(before) is not None
