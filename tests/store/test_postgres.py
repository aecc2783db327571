"""PostgreSQL beside SQLite. The tests of queries, writing and syncing run on both as well."""

import socket
import traceback
from pathlib import Path

import pytest

import epistemic
from epistemic.model.diagnostics import EpistemicError
from tests.bench.generator import generate

ODD_TEXT = (
    "# Notes\n\n## Scripts\nÉlan naïve İstanbul 学习率很高 привет 1e5 0.5 lr_schedule key-box"
    " C++ 50% as is\n\n"
    f"## Long\n{'word ' * 20_000} last phrase {'x' * 3000}\n\n## Quotes\nit's :name ? %s \\ 'a' $$\n"
)
SEARCHES = (
    "warmup", "diverging logits", "the", "as", "is", "elan", "学习率", "ПРИВЕТ", "1e5", "0.5", "lr schedule",
    "key-box", "C++", "50%", "last-phrase", "x" * 3000, "it's", "%s", ":name",
)  # fmt: skip
QUERIES = (
    "entries with tags, depends_on, sources",
    "nodes order by title desc",
    "count entries by kind, status",
    "count nodes by evidence",
    "claims where round(line / 3, 1) > sqrt(line) and round(line, 400) = [line]",
    "sessions where turn_count >= 3",
    "show C06, N03",
    "what depends on C01",
    "path from C11 to C01",
    "history of C07",
    "claims as of 2026-03-09",
    "why C07",
    'has "a longer warmup" been tried',
    'predict "deeper models diverge"',
    "what should I test next",
)


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_both_engines_give_the_same_answers_and_export(postgres_url, example, tmp_path):
    (example / "notes.md").write_text(ODD_TEXT, encoding="utf-8")
    (example / "evidence/plot.png").write_bytes(bytes(range(256)))
    with (
        epistemic.open(tmp_path / "s.db", create=True) as one,
        epistemic.open(postgres_url, create=True) as other,
    ):
        assert one.import_ara(example) == other.import_ara(example)
        for query in (*QUERIES, *(f'entries about "{text}"' for text in SEARCHES)):
            rows = one.query(query).rows
            assert rows, query
            assert other.query(query).rows == rows, query
        other.export(tmp_path / "out")
    assert files_in(tmp_path / "out") == files_in(example)


def test_a_refused_batch_leaves_no_change_waiting(postgres_url, example):
    text = "50% of 'them' said \\ :no ?"
    with epistemic.open(postgres_url, create=True) as store:
        store.import_ara(example)
        with pytest.raises(EpistemicError):
            store.record(
                [{"op": "observe", "content": "Lost"}, {"op": "observe", "content": "x", "bound_to": ["N99"]}]
            )
        (id,) = store.record([{"op": "observe", "content": text}]).ids
        assert store.get(id).content == text
        assert not store.query('observations about "lost"').rows


def test_a_connection_that_was_dropped_while_idle_is_made_again(postgres_url, example):
    with epistemic.open(postgres_url, create=True) as store, epistemic.open(postgres_url) as other:
        store.import_ara(example)
        backend = store.workspace.db.value("SELECT pg_backend_pid()")
        assert other.workspace.db.value("SELECT pg_terminate_backend(?, 5000)", (backend,))
        assert store.query("how many claims").rows == [{"count": 11}]


def test_a_reader_who_may_not_write_can_export(postgres_url, example, tmp_path):
    with epistemic.open(postgres_url, create=True) as store:
        store.import_ara(example)
    with epistemic.open(f"{postgres_url}%20-cdefault_transaction_read_only%3Don") as store:
        store.export(tmp_path / "out")
        with pytest.raises(EpistemicError, match="read-only"):
            store.record([{"op": "observe", "content": "No"}])
    assert files_in(tmp_path / "out") == files_in(example)


@pytest.fixture
def closed_port():
    """Bound by this test, and not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.parametrize(
    "shape",
    [
        "postgresql://ada:hunter2@{}/lab",
        "POSTGRES://ada:hunter2@{}/lab",
        "postgresql+psycopg://ada:hunter%32@{}/lab",
        "postgresql://{}/lab?user=ada&password=hunter2",
        "postgresql://{}/lab?password=a&hunter2",
        "postgresql://{}/lab?pasword=hunter2",
        "postgresql://ada:a@hunter2@{}/lab",
        "postgresql://ada:hunter2/hunter2@{}/lab",
        "postgresql://ada:hunter2%zz@{}/lab",
        "postgresql://ada:hunter2@[{}/lab",
        "postgresql:/ada:hunter2/x@{}/lab",
        "postgresql//ada:hunter2@{}/lab",
        " postgresql://ada:hunter2/x@{}/lab",
        "postgresql+asyncpg://ada:hunter2@{}/lab",
        "jdbc:postgresql://{}/lab?password=hunter2",
        "host={} Password = hunter2",
    ],
)
def test_a_password_is_never_shown(shape, closed_port, cli, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = shape.format(f"127.0.0.1:{closed_port}")
    for command in (
        ("query", "claims", "--store", url),
        ("import", example, "--store", url, "--json"),
        ("sync", example, "--store", url),
    ):
        code, out, err = cli(*command)
        assert code == 2
        assert "hunter" not in out + err, command
    with pytest.raises(EpistemicError) as refusal:
        epistemic.open(url)
    assert "hunter" not in "".join(traceback.format_exception(refusal.value))


def work_of_a_write(store):
    """Round trips, and the rows of entries that the server reads."""
    db = store.workspace.db
    read = (
        "SELECT idx_tup_fetch + seq_tup_read FROM pg_stat_xact_user_tables WHERE relid = to_regclass('entry')"
    )
    with db.writing():
        before, db.trace = db.value(read), []
        store.log("question", "Why?", depends_on="N01")
        trips, db.trace = len(db.trace), None
        return trips, db.value(read) - before


@pytest.mark.parametrize("beside_another", [False, True])
def test_a_young_ara_is_not_scanned_by_each_write(postgres_url, tmp_path, beside_another):
    epistemic.init(tmp_path / "young").close()
    with epistemic.open(postgres_url, create=True) as store:
        store.workspace.db.run("ALTER TABLE entry SET (autovacuum_enabled = off)")
        if beside_another:
            store.import_ara(generate(tmp_path / "old", 2000).folder)
        store.import_ara(tmp_path / "young")
    with epistemic.open(postgres_url, name="young") as store:
        for size in (120, *[1] * 16):
            store.record([{"op": "log", "type": "question", "title": "Why?"}] * size)
        trips, rows = work_of_a_write(store)
    assert trips < 45
    assert rows < 120  # fewer than it holds


def test_a_change_that_fails_among_others_is_one_quiet_refusal(postgres_url, example, caplog):
    with epistemic.open(postgres_url, create=True) as store:
        store.import_ara(example)
        store.workspace.db.run("ALTER TABLE chunk ADD CHECK (position('forbidden' IN data) = 0)")
        for _ in range(10):
            with pytest.raises(EpistemicError, match="check constraint"):
                store.observe("forbidden")
            assert store.get(store.observe("Allowed").id).content == "Allowed"
    assert not caplog.records


def test_a_writer_does_not_wait_for_ever(postgres_url, example):
    with (
        epistemic.open(postgres_url, create=True) as store,
        epistemic.open(f"{postgres_url}%20-clock_timeout%3D50") as hasty,
    ):
        store.import_ara(example)
        db = store.workspace.db
        assert db.value("SHOW lock_timeout") == "2min"
        with db.writing():
            db.lock_ara("ara")
            with pytest.raises(EpistemicError, match="another writer has held the lock"):
                hasty.observe("Too soon")
        assert hasty.observe("Now").id
