"""Rewrites references such as `lab:C03` in our text, after that ARA renumbered its entries."""

import re
from collections.abc import Mapping

from epistemic.importers.id_lists import RANGE_WORD, read_id_list
from epistemic.model.ids import NUMBERED_ID, match_key

_FURTHER_IDS = rf"(?:(?: ?{RANGE_WORD} ?|[/+&]){NUMBERED_ID}\b|–\d+\b)*"


def with_new_ids(data: bytes, name: str, new_ids: Mapping[str, str]) -> bytes:
    """`new_ids` is by `match_key`. A range that holds a renumbered entry is written out as a list."""
    reference = rf"(?:(?<![\w./:-])|(?<=\d/))((?i:{name}):)(\w(?:[\w.-]*\w)?)({_FURTHER_IDS})"

    def renumbered(found: re.Match[str]) -> str:
        prefix, first, rest = found.groups()
        listed = read_id_list(found[0])
        is_group = listed.exact and listed.ids[1:] and all(id.startswith(prefix) for id in listed.ids)
        old, rest = ([id.removeprefix(prefix) for id in listed.ids], "") if is_group else ([first], rest)
        new = [new_ids.get(match_key(id), id) for id in old]
        return found[0] if new == old else ", ".join(prefix + id for id in new) + rest

    text = re.sub(reference, renumbered, data.decode(errors="surrogateescape"), flags=re.ASCII)
    return text.encode(errors="surrogateescape")
