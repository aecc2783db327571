"""Reading takes time in proportion to a file's size.

Inputs that a fuzzer makes are too short to be slow, so here one stretch of each is repeated: that between
its first two `§`. A `¤` within it counts the repeats, to make ids and keys that differ. The sizes
are too small to show a square that is only copying of memory.
"""

import time
from contextlib import contextmanager

from epistemic.importers.ara_file import read_chunks
from tests.fuzz import reading

LONGEST = 200
MARK, COUNTER = "§".encode(), "¤".encode()
SIZE, TIMES = 8000, 8
SLACK = 3  # between linear growth, which is 1, and quadratic, which is TIMES
NOTICEABLE = 0.004  # seconds
ONCE_QUADRATIC = [
    ("logic/claims.md", "## C1: a\n§~~~a\n§## C2: b\n```\n"),
    ("logic/claims.md", "## C1: a\n§- **Tags**: a, b\n§"),
    ("trace/sessions/2026-03-09_001.yaml", "§---\na: 1\n§"),
    ("evidence/README.md", "§a¤.md C¤ §"),
]


def seeds():
    yield from (bytes([reading.PATHS.index(path)]) + text.encode() for path, text in ONCE_QUADRATIC)
    for number, dialect in enumerate(reading.DIALECTS.values()):
        for line in dialect.splitlines(keepends=True):
            for stretch in (line, line[-3:-1]):
                yield bytes([number]) + dialect.replace(stretch, f"§{stretch}§", 1).encode()


def words():
    return [*reading.words(), "§", "¤"]


def grown(data, size):
    file = reading.file_of(data)
    before, stretch, after = [*file.data.split(MARK, 2), b"", b""][:3]
    repeats = (stretch.replace(COUNTER, b"%05d" % n) for n in range(size // len(stretch) if stretch else 0))
    return file._replace(data=b"".join([before, *repeats, after]))


def seconds(file):
    start = time.process_time()
    read_chunks(file)
    return time.process_time() - start


def check(data):
    small, large = grown(data, SIZE // TIMES), grown(data, SIZE)
    if seconds(large) > max(NOTICEABLE, SLACK * TIMES * seconds(small)):  # it may be noise: try it larger
        small, large = large, grown(data, SIZE * TIMES)
        assert seconds(large) < SLACK * TIMES * seconds(small), "this grows faster than its size"


@contextmanager
def checking(scratch):
    yield check
