"""What is noted around a run: the state of the repository, and the files that the command wrote."""

import glob
import hashlib
import os
import subprocess
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

_ARA_LAYERS = ("logic", "trace", "staging", "evidence", ".epistemic")

Stamps = dict[str, tuple[int, ...]]
"""For each file's path from the command's folder, what changes when it is written."""


def stamps_of(patterns: Iterable[str], directory: str) -> Stamps:
    """For the files that the patterns match. A folder stands for all the files under it."""
    stamps: Stamps = {}
    for pattern in patterns:
        literal = Path(directory, pattern)
        matches = glob.iglob(pattern, root_dir=directory, recursive=True)
        for match in [literal] if literal.exists() else (Path(directory, name) for name in matches):
            for file in filter(Path.is_file, match.rglob("*") if match.is_dir() else [match]):
                status, name = file.stat(), Path(os.path.relpath(file, directory)).as_posix()
                stamps[name] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return stamps


def hash_of(path: str) -> str:
    with open(path, "rb") as data:
        return hashlib.file_digest(data, "sha256").hexdigest()


def git_state(directory: str, ara: str | None, outputs: Collection[str]) -> Mapping[str, Any]:
    """Empty outside a repository. The ARA's own records and earlier outputs do not make a tree dirty."""
    head = _git(directory, "rev-parse", "--show-toplevel", "HEAD")
    status = head and _git(directory, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    if head is None or status is None:
        return {}
    root, _, commit = head.strip("\n").rpartition("\n")
    records = [Path(ara, name).resolve() for name in _ARA_LAYERS] if ara else []
    written = {Path(directory, name).resolve() for name in outputs}
    changed = (Path(root, line[3:]).resolve() for line in status.split("\0") if line)
    is_dirty = any(path not in written and not any(map(path.is_relative_to, records)) for path in changed)
    return {"git_commit": commit, "git_dirty": is_dirty}


def _git(directory: str, *arguments: str) -> str | None:
    command = ["git", "--no-optional-locks", "-C", directory, *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout)
