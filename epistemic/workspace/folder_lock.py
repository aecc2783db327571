"""Locks an ARA's folder, for one writer or for any number of readers."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def locked(folder: str, *, shared: bool = False) -> Iterator[None]:
    """The lock is on the folder itself, so a reader creates nothing, and a killed holder leaves nothing.

    Windows has no such lock. There, the transaction on the user's cache keeps writers apart.
    """
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)
