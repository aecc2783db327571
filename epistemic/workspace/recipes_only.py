"""Exports the recipes without the reasons behind them, as the control arm of an ablation."""

from collections.abc import Iterator
from dataclasses import replace

from epistemic.export.canonical import canonical_file
from epistemic.export.empty_ara import EMPTY_TREE, PAPER
from epistemic.export.markdown_text import escape
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import EntryHeader
from epistemic.model.fields import MARKDOWN_FIELDS
from epistemic.model.kinds import KINDS
from epistemic.store.view import View
from epistemic.store.where import Where

# The official fields that give or cite reasons. A recipe's own fields, such as its steps, are all kept.
_REASONS = {field.name for field in MARKDOWN_FIELDS} - {
    "statement",
    "conditions",
    "holds_when",
    "status",
    "tags",
}


def recipe_files(view: View, chosen: list[EntryHeader] | None) -> Iterator[File]:
    """Every recipe, or those among the entries chosen. It refuses at once if there is none."""
    recipes = view.entries_where(Where("recipe"))
    if chosen is not None:
        recipes = view.entries([head.serial for head in chosen if head.kind == "recipe"])
    if not recipes:
        hint = "`world plan --record` keeps a plan as one."
        raise EpistemicError("no-recipes", "there is no recipe to export.", hint)
    bare = []
    for recipe in recipes:
        fields = {name: value for name, value in recipe.fields.items() if name not in _REASONS}
        bare.append(replace(recipe, fields=fields, comments=()))
    note = f"# The recipes of {escape(view.only_ara())}\n\nThis is what worked. Why it works is left out.\n"
    return iter([canonical_file(KINDS["recipe"].home, bare)[0], File(PAPER, note.encode()), EMPTY_TREE])
