"""A title is sought through the text index. That must find what reading every title finds."""

import random

import pytest

from epistemic.model.diagnostics import EpistemicError
from epistemic.query.engine import entry_names

WORDS = ("Tea", "teas", "steam", "cools", "cooling", "QK-norm", "lr_max", "C++", "50%", "(hot)", "it's",
         "Café", "茶", "冷める", "3.5", "→", "the")  # fmt: skip


def outcome(store, text):
    try:
        return store.query(f'show "{text}"').ids
    except EpistemicError as error:
        return error.message


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_text_index_changes_no_answer(stored, monkeypatch, seed):
    chance = random.Random(seed)
    titles = [" ".join(chance.choices(WORDS, k=chance.choice([1, 2, 3, 5, 25]))) for _ in range(30)]
    claims = "".join(
        f"## C{n}: {title}\n- **Statement**: {titles[n - 1]}\n" for n, title in enumerate(titles[:24], 1)
    )
    concepts = "".join(f"## {title}\n- **Definition**: A thing.\n" for title in titles[22:])
    store = stored({"logic/claims.md": claims, "logic/concepts.md": concepts})
    parts = [title[chance.randrange(4) : len(title) - chance.randrange(4)] for title in titles]
    found = {text: outcome(store, text) for text in (*titles, *parts, *map(str.upper, titles[:5]))}
    assert sum(isinstance(ids, list) for ids in found.values()) > len(found) / 2
    plain = entry_names._with_in_title
    monkeypatch.setattr(entry_names, "_with_in_title", lambda view, text, *phrases: plain(view, text))
    assert found == {text: outcome(store, text) for text in found}


@pytest.mark.parametrize("title", ["İstanbul is warm", "ΟΔΟΣ is a road", "Straße and ÉTÉ"])
def test_a_title_finds_itself_however_the_engine_lowers_it(stored, title):
    store = stored({"logic/claims.md": f"## C01: {title}\n- **Statement**: So it is.\n"})
    assert outcome(store, title) == outcome(store, title[:-2]) == ["C01"]
