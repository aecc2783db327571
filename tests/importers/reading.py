"""Reads one file with no store, for tables of cases."""

from typing import NamedTuple

from epistemic.importers.ara_file import read_chunks
from epistemic.model.ara_files import File


class Read(NamedTuple):
    entries: list
    """All but sections."""
    sections: list
    diagnostics: list

    @property
    def ids(self):
        return [entry.id for entry in self.entries]

    @property
    def codes(self):
        return [found.code for found in self.diagnostics]


def read(path, text):
    data = text if isinstance(text, bytes) else text.encode()
    chunks = read_chunks(File(path, data))
    assert b"".join(chunk.data for chunk in chunks) == data
    entries = [entry for chunk in chunks for entry in chunk.entries]
    return Read(
        [entry for entry in entries if entry.kind != "section"],
        [entry for entry in entries if entry.kind == "section"],
        [found for chunk in chunks for found in chunk.diagnostics],
    )
