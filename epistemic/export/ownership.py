"""Gives what we write to the owner of the place where we write it, so that root never locks a user out."""

import os
import sys
from contextlib import suppress


def copy_owner(source: str | os.PathLike[str], path: str | os.PathLike[str]) -> None:
    """Gives `path` the user and group of `source`, as far as this process may. No link is followed."""
    if sys.platform == "win32":
        return
    # Only root may give a file away. Some file systems refuse even root, and the write is good all the same.
    with suppress(OSError):
        wanted, present = os.lstat(source), os.lstat(path)
        user = wanted.st_uid if os.geteuid() == 0 else present.st_uid
        if (user, wanted.st_gid) != (present.st_uid, present.st_gid):
            os.chown(path, user, wanted.st_gid, follow_symlinks=False)


def give_to_folder_owner(path: str | os.PathLike[str]) -> None:
    """Gives a file or folder that root has just made to the owner of the folder that holds it."""
    if sys.platform != "win32" and os.geteuid() == 0:
        copy_owner(os.path.realpath(os.path.dirname(path)), path)


def give_tree_to_owner_of(source: str | os.PathLike[str], top: str | os.PathLike[str]) -> None:
    """Gives `top` and all below it, which root has just made, to the owner of `source`."""
    if sys.platform != "win32" and os.geteuid() == 0:
        copy_owner(source, top)
        for folder, subfolders, files in os.walk(top):
            for name in subfolders + files:
                copy_owner(source, os.path.join(folder, name))


def opener_for_owner(path: str, flags: int) -> int:
    """An `opener` for `open`, with which a new file goes to the owner of its folder."""
    is_new = not os.path.lexists(path)
    handle = os.open(path, flags, 0o666)
    if is_new:
        give_to_folder_owner(path)
    return handle


def write_text(path: str | os.PathLike[str], text: str, *, overwrite: bool = False) -> None:
    """Writes UTF-8. A new file goes to the owner of its folder."""
    with open(path, "w" if overwrite else "x", encoding="utf-8", opener=opener_for_owner) as out:
        out.write(text)


def make_folders(path: str | os.PathLike[str]) -> None:
    """Like `os.makedirs`, but each new folder goes to the owner of the one above it."""
    path = os.path.abspath(path)
    if not os.path.isdir(path):
        if not os.path.lexists(parent := os.path.dirname(path)):
            make_folders(parent)
        os.makedirs(path, exist_ok=True)
        give_to_folder_owner(path)
