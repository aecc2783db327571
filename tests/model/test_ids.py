"""The key by which the store finds and sorts an id."""

from hypothesis import example, given
from hypothesis import strategies as st

from epistemic.model.ids import index_key


@given(st.from_regex(r"[A-Z]{1,5}0{0,12}[0-9]{1,20}", fullmatch=True))
@example("C00")
def test_an_id_has_one_key_however_it_is_reached(id):
    assert index_key(id) == index_key(id.lower()) == index_key(f"logic/claims.md#{id}")
