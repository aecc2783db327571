"""The write path is stopped at every step, the disk fills, and editors cut in: a batch is whole or absent."""

import errno
import multiprocessing
import os
import shutil
from itertools import count

import pytest

import epistemic
from epistemic import EpistemicError
from epistemic.importers import markdown_entries
from epistemic.workspace import journal

CLAIMS, TREE = "logic/claims.md", "trace/exploration_tree.yaml"
BATCH = [
    {"op": "log", "type": "experiment", "title": "Stirred a mug"},
    {"op": "observe", "content": "It cooled sooner.", "bound_to": ["$1"]},
    {"op": "crystallize", "observation": "$2", "signal": "empirical-resolution", "title": "Stirring cools",
     "statement": "It does.", "conditions": "Mugs.", "falsification": "It does not."},
]  # fmt: skip
ABSENT, WHOLE = [0, 0, 0, 0], [1, 1, 1, 1]
SYSTEM_CALLS = ("replace", "remove", "fsync", "chmod", "makedirs")
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="stops a forked process")


@pytest.fixture
def folder(tmp_path):
    with epistemic.init(tmp_path / "ara") as store:
        store.record(BATCH, dry_run=True)  # loads all that a write needs, before any fork
    return tmp_path / "ara"


def counts(place):
    with epistemic.open(place) as store:
        kinds = [entry.kind for entry in store.entries()]
    return [kinds.count(kind) for kind in ("claim", "node", "observation", "session")]


def before_step(patch, step, act):
    """Runs `act` before the write path's nth call that touches the disk."""
    calls = count(1)

    def wrap(real):
        def call(*arguments, **options):
            if next(calls) == step:
                act()
            return real(*arguments, **options)

        return call

    for name in SYSTEM_CALLS:
        patch.setattr(os, name, wrap(getattr(os, name)))
    patch.setattr(journal, "_write", wrap(journal._write))


def in_a_child(job):
    """Gives its exit code."""
    child = multiprocessing.get_context("fork").Process(target=job)
    child.start()
    child.join()
    return child.exitcode


def dying_at(step, folder, job):
    def die():
        with epistemic.open(folder) as store, pytest.MonkeyPatch.context() as patch:
            before_step(patch, step, lambda: os._exit(9))
            job(store)

    return in_a_child(die)


@pytest.mark.slow
@needs_fork
def test_a_write_stopped_at_any_step_is_whole_or_absent(folder, tmp_path):
    outcomes = []
    for step in count(1):
        copy = shutil.copytree(folder, tmp_path / f"copy{step}")
        code = dying_at(step, copy, lambda store: store.record(BATCH))
        with_no_cache = shutil.copytree(copy, tmp_path / f"moved{step}")
        outcomes.append(counts(copy))
        assert counts(with_no_cache) == outcomes[-1]
        if code == 0:
            break
        assert code == 9
    turning = outcomes.index(WHOLE)
    assert outcomes == [ABSENT] * turning + [WHOLE] * (len(outcomes) - turning)
    assert 5 < turning < len(outcomes) - 5


def interrupted(folder, monkeypatch):
    """Leaves a committed batch of which only the first file is in place."""
    real, calls = journal._put, count()
    with monkeypatch.context() as patch, epistemic.open(folder) as store, pytest.raises(KeyboardInterrupt):

        def put(*arguments):
            if next(calls):
                raise KeyboardInterrupt
            real(*arguments)

        patch.setattr(journal, "_put", put)
        store.record(BATCH)


@needs_fork
def test_recovery_may_itself_be_stopped_at_any_step(folder, tmp_path, monkeypatch):
    interrupted(folder, monkeypatch)
    for step in count(1):
        copy = shutil.copytree(folder, tmp_path / f"copy{step}")
        code = dying_at(step, copy, lambda store: store.entries())
        assert counts(copy) == WHOLE
        if code == 0:
            break
        assert code == 9
    assert step > 5


def test_a_file_that_matches_neither_side_is_not_touched(folder, monkeypatch):
    interrupted(folder, monkeypatch)
    (folder / CLAIMS).write_text("## C07: Mine\n")
    with pytest.raises(EpistemicError, match="interrupted-write") as refusal:
        counts(folder)
    assert (folder / CLAIMS).read_text() == "## C07: Mine\n"
    os.remove(next(word for word in refusal.value.hint.split() if ".epistemic" in word).rstrip(":"))
    assert counts(folder) == WHOLE
    assert (folder / CLAIMS).read_text() == "## C07: Mine\n"


def test_a_disk_that_fills_at_any_step(folder, tmp_path):
    def fill():
        filled_at.append(step)
        raise OSError(errno.ENOSPC, "No space left on device")

    codes, filled_at = set(), []
    for step in count(1):
        copy = shutil.copytree(folder, tmp_path / f"copy{step}")
        with epistemic.open(copy) as store, pytest.MonkeyPatch.context() as patch:
            before_step(patch, step, fill)
            try:
                store.record(BATCH)
                code = None
            except EpistemicError as refusal:
                code = refusal.code
        codes.add(code)
        assert counts(copy) == (ABSENT if code == "write-failed" else WHOLE)
        if step not in filled_at:
            break
    assert codes == {"write-failed", "interrupted-write", None}


@needs_fork
@pytest.mark.parametrize("kind", ["folder", "store"])
def test_a_real_limit_on_file_size(folder, tmp_path, kind):
    import resource
    import signal

    place = folder if kind == "folder" else tmp_path / "store.db"
    if kind == "store":
        with epistemic.open(place, create=True) as store:
            store.import_ara(folder)

    def write():
        with epistemic.open(place) as store:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))
            with pytest.raises(EpistemicError):
                store.record([*BATCH, {"op": "observe", "content": "x" * 90_000}])

    assert in_a_child(write) == 0
    assert counts(place) == ABSENT


@pytest.mark.slow
@pytest.mark.parametrize("name", [CLAIMS, TREE])
def test_an_edit_that_lands_at_any_step_is_kept(folder, tmp_path, name):
    for step in count(1):
        copy = shutil.copytree(folder, tmp_path / f"copy{step}")
        edits = []

        def edit(path=copy / name, edits=edits):
            with path.open("a") as file:
                edits.append(file.write("# mine\n"))

        with epistemic.open(copy) as store, pytest.MonkeyPatch.context() as patch:
            before_step(patch, step, edit)
            store.record(BATCH)
        if not edits:
            break
        assert "# mine\n" in (copy / name).read_text()
        assert counts(copy) == WHOLE
    assert step > 10


def test_an_acknowledged_write_was_synced(folder, monkeypatch):
    synced, real = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda handle: (synced.add(os.fstat(handle).st_ino), real(handle)))
    with epistemic.open(folder) as store:
        store.record(BATCH)
    written = [folder / CLAIMS, folder / TREE, *(folder / "trace/sessions").iterdir()]
    assert {place.stat().st_ino for path in written for place in (path, path.parent)} <= synced


def test_a_write_does_not_read_again_what_it_did_not_touch(example, monkeypatch):
    with epistemic.open(example) as store:
        store.query("claims")
        monkeypatch.setattr(markdown_entries, "read_markdown", lambda *_: pytest.fail("markdown was parsed"))
        id = store.observe("The loss is flat.").id
        assert id in store.query("open observations").ids


def test_a_journal_cannot_reach_out_of_the_folder(folder, tmp_path):
    (folder / ".epistemic").mkdir()
    (folder / ".epistemic/journal.json").write_text('{"steps": [["../made", null, "0 folder"]]}')
    with pytest.raises(EpistemicError, match="unsafe-path"):
        counts(folder)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"version": 1, "steps": [[1, null, null]]}', "can't be read"),
        ('{"version": 1, "steps": [["made", null, 7]]}', "can't be read"),
        ('{"version": 2, "steps": [["made", null, "0 folder"]]}', "newer release"),
    ],
)
def test_a_journal_that_is_not_understood_is_not_followed(folder, text, said):
    (folder / ".epistemic").mkdir()
    (folder / ".epistemic/journal.json").write_text(text)
    with pytest.raises(EpistemicError, match=said):
        counts(folder)
    assert not (folder / "made").exists()


def crowd(place):
    def write(writer):
        with epistemic.open(place) as store:
            for number in range(5):
                store.observe(f"crowd-{writer}-{number}")

    context = multiprocessing.get_context("fork")
    writers = [context.Process(target=write, args=(writer,)) for writer in range(4)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    with epistemic.open(place) as store:
        staged = store.entries("observations")
        events = store.entries("sessions")[0].fields["events_logged"]
    assert (
        [entry.id for entry in staged]
        == [event["id"] for event in events]
        == [f"O{n:02}" for n in range(1, 21)]
    )
    assert len({entry.content for entry in staged}) == 20


@needs_fork
def test_many_writers_on_a_folder_lose_nothing(folder):
    crowd(folder)


@needs_fork
def test_many_writers_on_a_store_lose_nothing(folder, store_url):
    with epistemic.open(store_url, create=True) as store:
        store.import_ara(folder)
    crowd(store_url)
