"""Decides which entry of a YAML list each comment belongs to."""

from bisect import bisect_right

from epistemic.importers.yaml_document import YamlDocument, first_line

_RULING = "#=-─ "


def assign_comments(document: YamlDocument, cuts: list[int]) -> list[tuple[str, int]]:
    """Gives each comment to the entry of its own line or of the next line of YAML, within one chunk.

    Comments below the last list belong to no item, or each new item would take them over. Those are
    returned, with their lines.
    """
    source, items = document.source, sorted(document.items, key=lambda item: item.value.start)
    starts = [first_line(source, item.value) for item in items]
    comments = {source.line_at(at): text for at, text in document.comments(0, len(source.text))}
    last_lines = {cut - 1 for cut in cuts if cut > starts[0]} | {len(source.lines)}
    below_list = max(cuts) if cuts and max(cuts) > starts[-1] else len(source.lines) + 1
    waiting: list[tuple[str, int]] = []
    for number, line in enumerate(source.lines, 1):
        code = line.removesuffix(comment := comments.get(number, ""))
        if comment.strip(_RULING):
            waiting.append((comment.lstrip("#").strip(), number))
        if waiting and number < below_list and (code.strip() or number in last_lines):
            items[max(bisect_right(starts, number) - 1, 0)].comments += (text for text, _ in waiting)
            waiting = []
    return waiting
