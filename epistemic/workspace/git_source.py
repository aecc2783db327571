"""An ARA as a git commit has it. Git is only read, and runs none of the repository's filters."""

import os
import subprocess

from epistemic.importers.folder import NOT_PART, printable
from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import EpistemicError

_MODES = {b"100644": Mode.FILE, b"100755": Mode.EXECUTABLE, b"120000": Mode.LINK}


def commit_named(folder: str, ref: str) -> str:
    _git(folder, "rev-parse", "--git-dir", otherwise=f"{folder} is in no git repository.")
    arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return _git(folder, *arguments, otherwise=f"git knows no commit named {ref}.").decode().strip()


def fork_point(folder: str, commit: str) -> str:
    otherwise = "that commit and HEAD have no history in common."
    return _git(folder, "merge-base", "HEAD", commit, otherwise=otherwise).decode().strip()


def files_at(folder: str, commit: str) -> list[File]:
    """The files that the commit has under the folder's path."""
    listed = []
    for row in _git(folder, "ls-tree", "-r", "-z", commit, otherwise="git can't list it.").split(b"\0")[:-1]:
        facts, _, name = row.partition(b"\t")
        mode, _, blob = facts.split()
        path = printable(os.fsdecode(name))
        if mode in _MODES and not set(path.split("/")) & {*NOT_PART, ".."}:
            listed.append((path, _MODES[mode], blob))
    wanted = b"".join(blob + b"\n" for _, _, blob in listed)
    output, at, files = (
        _git(folder, "cat-file", "--batch", otherwise="git can't read it.", given=wanted),
        0,
        [],
    )
    for path, kind, _ in listed:
        start = output.index(b"\n", at) + 1
        size = output[at:start].split()[-1]
        if not size.isdigit():
            raise EpistemicError(
                "git-error", "git does not have this file's contents.", "Fetch them.", file=path
            )
        files.append(File(path, output[start : start + int(size)], kind))
        at = start + int(size) + 1
    return files


def _git(folder: str, *arguments: str, otherwise: str, given: bytes = b"") -> bytes:
    hint = "Without git, give the other copy and --base DIR."
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], input=given, capture_output=True, check=False
        )
    except (OSError, ValueError):
        raise EpistemicError("git-error", "git could not be run.", hint) from None
    if done.returncode:
        raise EpistemicError("git-error", otherwise, hint)
    return done.stdout
