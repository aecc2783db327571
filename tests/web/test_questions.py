"""The viewer's box takes questions in other words, and leads on from a refusal."""

from urllib.parse import urlencode


def test_it_shows_the_reading_or_else_suggestions_and_passages(serve, example):
    viewer = serve(example)

    def page(question):
        return viewer.get(f"/?{urlencode({'q': question})}").text

    assert "Understood as <code>entries that depend on C10</code>" in page("what builds on C10?")
    refused = page("what evidence supports C02?")
    assert 'href="?q=why+C02' in refused and "Passages with these words" in refused
    assert "<b>warmup" not in page('<b>warmup</b> "is" what?')
