"""A matplotlib figure as SVG that can stand in a page whose policy forbids inline styles.

Text stays text, in the page's own font. Each colour becomes a class, so the style sheet gives dark mode.
"""

import hashlib
import io
import re
import warnings
from collections.abc import Callable
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

INK, SOFT, RULE, PAPER = "#22211e", "#67645c", "#e2e0d8", "#fffffe"
RED, GREEN, AMBER, BLUE, VIOLET = "#b53c2b", "#27784f", "#946200", "#2c5fc0", "#7550b0"
_VARIABLES = {INK: "ink", SOFT: "soft", RULE: "rule", PAPER: "paper"}
_VARIABLES |= {RED: "red", GREEN: "green", AMBER: "amber", BLUE: "blue", VIOLET: "violet"}
_SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "epistemic",  # the same plot gives the same bytes
    "text.parse_math": False,  # a $ in a column's name is a $
    "font.size": 11,
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.facecolor": "none",
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    **{f"{axis}tick.labelcolor": SOFT for axis in "xy"},
    **{f"{axis}tick.{kind}.size": 0 for axis in "xy" for kind in ("major", "minor")},
}
_LINK = "{http://www.w3.org/1999/xlink}href"
_NOT_XML = re.compile("[\ufffe\uffff]")
_NUMBER = re.compile(r"(\.\d\d)\d+")


def inline_svg(draw: Callable[[Figure], None], description: str) -> Markup:
    """`draw` sizes the figure and fills it. A point is a CSS pixel. The user's matplotlibrc is ignored."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # the browser has it
        figure, out = Figure(dpi=72, frameon=False), io.BytesIO()
        draw(figure)
        figure.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    root = ElementTree.fromstring(_NOT_XML.sub("\ufffd", out.getvalue().decode()))
    prefix = f"p{hashlib.sha256(out.getvalue()).hexdigest()[:6]}"  # ids are shared by the whole page
    for element in list(root.iter()):
        element.tag, element.tail = element.tag.rpartition("}")[2], None
        element[:] = [child for child in element if not child.tag.endswith("}style")]
        element.text = element.text if element.tag == "text" else None
        _restate(element, prefix)
    for group in root.iter("g"):
        _hoist(group)
    description = _NOT_XML.sub("\ufffd", description)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _restate(element: ElementTree.Element, prefix: str) -> None:
    """Turns the element's style into attributes and classes. A group's `gid` becomes its class."""
    attributes = element.attrib
    pairs = (part.partition(":") for part in attributes.pop("style", "").split(";") if part)
    attributes |= {name.strip(): value.strip() for name, _, value in pairs if "font" not in name}
    classes = [f"{n}-{_VARIABLES[c]}" for n in ("fill", "stroke") if (c := attributes.get(n)) in _VARIABLES]
    if id := attributes.pop("id", None):
        if element.tag != "g":
            attributes["id"] = prefix + id
        elif id.startswith("plot-"):
            classes.append(id)
    if link := attributes.pop(_LINK, None):
        attributes["href"] = f"#{prefix}{link[1:]}"
    if "clip-path" in attributes:
        attributes["clip-path"] = attributes["clip-path"].replace("#", f"#{prefix}")
    for name in attributes.keys() & {"d", "x", "y", "transform"}:
        attributes[name] = " ".join(_NUMBER.sub(r"\1", attributes[name]).split())
    if classes:
        attributes["class"] = " ".join(classes)


def _hoist(group: ElementTree.Element) -> None:
    """States once what all of a group's markers share, which makes the page a third of the size."""
    markers = group.findall("use")
    if markers and not group.get("class") and all(child.tag in ("use", "defs") for child in group):
        for name, value in list(markers[0].items()):
            if name not in ("x", "y", "href", "opacity") and all(m.get(name) == value for m in markers):
                group.set(name, value)
                for marker in markers:
                    del marker.attrib[name]
