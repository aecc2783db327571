"""Labels each row with its ARA, in an answer that reaches beyond the ARAs in view."""

from epistemic.model.answer import Answer, Row, key_of
from epistemic.model.upstream_names import path_in_owner, shown_name
from epistemic.store.view import View


def show_other_aras(view: View, answer: Answer) -> None:
    """A pinned entry gets the name of its pin as its `ara`, and its path under upstream/ as its `file`."""
    foreign = [row for row in answer.rows if isinstance(row.get("ara"), str) and not view.holds(row["ara"])]
    for row in foreign:
        folding = answer.folded.pop(key_of(row), None) if answer.folded else None
        as_shown(row)
        if folding is not None:
            answer.folded[key_of(row)] = folding
    if foreign and "id" in answer.columns and "ara" not in answer.columns:
        answer.columns = ("ara", *answer.columns)


def as_shown(row: Row) -> Row:
    """Changes the row itself."""
    for name, value in row.items():
        for item in value if isinstance(value, list) and name != "links" else ():
            if isinstance(item, dict) and item.keys() >= {"id", "file"}:  # such as what refuted it
                item["id"] = f"{shown_name(row['ara'])}:{item['id']}"
                item["file"] = path_in_owner(row["ara"], item["file"])
    if row.get("file"):
        row["file"] = path_in_owner(row["ara"], row["file"])
    row["ara"] = shown_name(row["ara"])
    return row
