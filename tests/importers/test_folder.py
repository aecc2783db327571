"""Where no ARA is found, the hint leads to one."""

import pytest

from epistemic.importers.folder import find_ara
from epistemic.model.diagnostics import EpistemicError


@pytest.mark.parametrize(
    ("path", "hint"), [(None, "epistemic init"), ("s.db", "--store"), ("gone", "logic/")]
)
def test_the_way_forward(tmp_path, monkeypatch, path, hint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.db").touch()
    with pytest.raises(EpistemicError, match=hint):
        find_ara(path)
