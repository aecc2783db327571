"""Any file can be imported and checked, gives back the entries that were read, and exports byte for byte."""

import shutil
from contextlib import contextmanager

import epistemic
from epistemic.importers.ara_file import entries_in
from tests.fuzz.reading import LONGEST, file_of, seeds, words

__all__ = ["LONGEST", "checking", "seeds", "words"]


def gists(entries):
    return sorted(((e.line, e.id, e.kind, e.title, e.body, e.fields) for e in entries), key=lambda g: g[:5])


@contextmanager
def checking(scratch):
    def check(data):
        file, work = file_of(data), scratch / "work"
        shutil.rmtree(work, ignore_errors=True)
        (work / "ara" / file.path).parent.mkdir(parents=True)
        (work / "ara" / file.path).write_bytes(file.data)
        store.import_ara(work / "ara", replace=True)
        store.check()
        assert gists(store.entries()) == gists(entries_in(file))
        store.export(work / "copy")
        assert (work / "copy" / file.path).read_bytes() == file.data
        store.export(work / "canonical", canonical=True)

    with epistemic.open(scratch / "store.db", create=True) as store:
        yield check
