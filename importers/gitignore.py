"""Applies the .gitignore files inside an ARA as git does: nested ones, negations and all."""

import re
from collections.abc import Callable
from typing import NamedTuple

from epistemic.model.ara_files import REGULAR_MODES, File

GITIGNORE = ".gitignore"
_ANY_PATH = re.compile(r".+", re.DOTALL)


class _Rule(NamedTuple):
    regex: re.Pattern[str]
    ignores: bool
    """False for a negation."""
    folders_only: bool


def is_gitignore(path: str) -> bool:
    return path.rpartition("/")[2] == GITIGNORE


class IgnoreRules:
    """Each .gitignore is read when a path under it is first asked about."""

    def __init__(self, read: Callable[[str], File | None]) -> None:
        self._read = read
        self._rules: dict[str, list[_Rule]] = {}
        self._ignored_folders = {"": False}

    def ignores(self, path: str, *, is_folder: bool = False) -> bool:
        """As in git, no negation brings back a file whose folder is ignored."""
        parts = path.split("/")
        for depth in range(1, len(parts) + is_folder):
            folder = "/".join(parts[:depth])
            if folder not in self._ignored_folders:
                self._ignored_folders[folder] = self._last_rule_ignores(parts[:depth], is_folder=True)
            if self._ignored_folders[folder]:
                return True
        return not is_folder and self._last_rule_ignores(parts, is_folder=False)

    def _last_rule_ignores(self, parts: list[str], *, is_folder: bool) -> bool:
        """The nearest .gitignore that has a matching rule decides, by the last such rule."""
        for depth in reversed(range(len(parts))):
            relative = "/".join(parts[depth:])
            for rule in reversed(self._rules_in("/".join([*parts[:depth], GITIGNORE]))):
                if (is_folder or not rule.folders_only) and rule.regex.fullmatch(relative):
                    return rule.ignores
        return False

    def _rules_in(self, path: str) -> list[_Rule]:
        if path not in self._rules:
            file = self._read(path)
            data = file.data if file and file.mode in REGULAR_MODES else b""
            lines = data.decode("utf-8-sig", errors="replace").splitlines()
            self._rules[path] = [rule for line in lines if (rule := _rule_from(line))]
        return self._rules[path]


def _rule_from(line: str) -> _Rule | None:
    """pathspec's patterns also match all that lies under a match. A rule must match the path itself."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    line = line if line.endswith("\\ ") else line.rstrip()
    pattern = re.sub(r"/\*\*$", "/**/*", line.removesuffix("/"))
    try:
        regex, ignores = GitIgnoreSpecPattern.pattern_to_regex(pattern)
        if regex is None or ignores is None:
            return None
        return _Rule(_ANY_PATH if regex == "." else re.compile(regex), ignores, line.endswith("/"))
    except (ValueError, re.error):  # git passes over a malformed pattern too
        return None
