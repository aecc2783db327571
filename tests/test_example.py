"""The example is the first ARA that anyone sees, so it keeps the rules."""

import re

import epistemic


def test_it_reads_without_a_warning(example, tmp_path):
    with epistemic.Store.at(tmp_path / "store.db", create=True) as store:
        assert store.import_ara(example) == []


def test_every_quote_is_in_the_node_that_it_cites(example):
    text = "".join(path.read_text(encoding="utf-8") for path in example.glob("logic/**/*.md"))
    quotes = re.findall(r"\.yaml:(N\d+) «(.*?)»", text)
    assert len(quotes) == text.count("«") > 0
    with epistemic.open(example) as store:
        for node, quote in quotes:
            assert any(quote in str(value) for value in store.get(node).fields.values()), quote
