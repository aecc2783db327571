"""Search by meaning. The last tests need the real model, which they fetch; .ci/semantic runs them."""

import os

import pytest

from epistemic.query.foresight import embeddings
from tests.query.foresight.writing import ara, node

MODEL = os.environ.get("EPISTEMIC_TEST_MODEL")
real_model = pytest.mark.skipif(
    not MODEL, reason="set EPISTEMIC_TEST_MODEL to `on`, or to the model's folder"
)
PETS = ara(nodes=[node("N01", "dead_end", "Bathe the kitten"), node("N02", "dead_end", "Repaint the garage")])


@pytest.fixture
def embedded(monkeypatch):
    """A model that knows only cats from the rest. The list holds the texts that it is given."""
    numpy = pytest.importorskip("numpy")
    seen = []

    def embed(text):
        seen.append(text)
        cat = "kitten" in text or "feline" in text
        return numpy.array([cat, not cat], numpy.float32)

    monkeypatch.setattr(embeddings, "is_enabled", lambda: True)
    monkeypatch.setattr(embeddings, "_model", lambda folder: embed)
    return seen


def test_meaning_finds_what_shares_no_word_and_leaves_about_alone(store_of, embedded):
    store = store_of(PETS)
    answer = store.query('has "feline hygiene" been tried')
    assert answer.ids == ["N01"] and "meaning 1.00" in answer[0]["reason"]
    assert store.query('dead ends about "feline"').rows == []


def test_vectors_are_kept_in_a_cache_that_may_be_spoilt(store_of, embedded, private_cache):
    store = store_of(PETS)
    store.query('has "feline" been tried')
    embedded.clear()
    store.query('has "feline" been tried')
    assert set(embedded) == {"feline"}
    (private_cache / "epistemic/minilm-vectors.db").write_text("not a database")
    assert store.query('has "feline" been tried').ids == ["N01"]


def test_without_the_model_words_still_answer(store_of, monkeypatch, tmp_path):
    for library in ("onnxruntime", "tokenizers", "huggingface_hub"):
        pytest.importorskip(library)
    monkeypatch.setenv(embeddings.SWITCH, str(tmp_path / "no-model"))
    answer = store_of(PETS).query('has "a kitten" been tried')
    assert answer.ids == ["N01"] and "by words alone" in answer.notes[0]


def test_it_can_be_switched_off(monkeypatch):
    monkeypatch.setattr(embeddings, "find_spec", lambda name: True)
    assert not embeddings.is_enabled()
    monkeypatch.delenv(embeddings.SWITCH)
    assert embeddings.is_enabled()


@real_model
def test_the_real_model(store_of, monkeypatch):
    monkeypatch.setenv(embeddings.SWITCH, MODEL)
    assert store_of(PETS).query('has "washing a young cat" been tried').ids == ["N01"]


@real_model
def test_the_real_model_orders_passages_that_share_the_same_words(store_of, monkeypatch):
    nodes = [
        node("N01", result="The bank raised its interest on loans."),
        node("N02", result="Reeds and mud line the bank of the stream."),
    ]
    store, question = store_of(ara(nodes=nodes)), 'find "river bank"'
    assert store.query(question).ids == ["N01", "N02"]
    monkeypatch.setenv(embeddings.SWITCH, MODEL)
    assert store.query(question).ids == ["N02", "N01"]
