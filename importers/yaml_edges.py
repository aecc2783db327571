"""The links of a tree that lists its edges apart from its nodes.

An arrow from N1 to N2 may run from parent to child or from a result to its premise, so an edge
is read only if its own words say which.
"""

from collections.abc import Iterable, Iterator

from epistemic.importers.source_text import Source
from epistemic.importers.yaml_values import Value
from epistemic.model.entities import Reference
from epistemic.model.fields import field_name
from epistemic.model.kinds import LinkType

_ENDS = (("from", "to"), ("source", "target"), ("src", "dst"))
_NAMES_THE_LINK = ("type", "relation", "kind", "label")
_VERBS = {link.value: link for link in LinkType} | {
    "also_depends_on": LinkType.DEPENDS_ON,
    "refutes": LinkType.CONTRADICTS,
}


def edge_links(source: Source, lists: Iterable[Value], first_line: int) -> Iterator[Reference]:
    """The links that these edges state. One warning covers all the edges that can't be read."""
    unread = []
    for edge in (edge for listed in lists for edge in listed.data):
        line = source.line_at(edge.start)
        if found := _edge_as_link(edge):
            subject, link, target = found
            yield Reference(link, target, line - first_line, subject)
        else:
            unread.append(line)
    if unread:
        others = f", nor do {len(unread) - 1:,} more" if unread[1:] else ""
        message = f"this edge does not say which link it is{others}; it is kept as text."
        hint = "Write `{parent: N1, child: N2}` or `{from: N2, to: N1, type: depends_on}`."
        source.warn("unread-edges", message, unread[0], hint)


def _edge_as_link(edge: Value) -> tuple[str, LinkType, str] | None:
    """The id that the link starts from, its type, and its target."""
    pairs = edge.data.items() if type(edge.data) is dict else ()
    words = {
        field_name(k): str(v.data) for k, v in pairs if type(v.data) in (str, int, float) and v.data != ""
    }
    if "parent" in words and "child" in words:
        return words["child"], LinkType.CHILD_OF, words["parent"]
    verb = next((field_name(words[key]) for key in _NAMES_THE_LINK if key in words), None)
    for start, end in _ENDS:
        if start in words and end in words and verb == "parent_of":
            return words[end], LinkType.CHILD_OF, words[start]
        if start in words and end in words and verb in _VERBS:
            return words[start], _VERBS[verb], words[end]
    return None
