"""What people type that is not quite the language, and how the language says it."""

import re
from collections.abc import Iterator

_ID = r"(?:\w+:)?[A-Za-z][\w-]*\d\w*"
_VERB = r"(?:on|cites?|mentions?|verif(?:y|ies)|contradicts?|supersedes?|to|of|by)"
_CLAUSE = r"(?=\s+(?:where|with|order|limit|as of)\b|[\s?;]*$)"

_REWORDINGS = (
    (r"^(?:show|find|get|give|display|search(?: for)?)(?: me)?\s+(?=[a-z])", ""),
    (r"^select\s+\*\s+from\s+", ""),
    (r"^(?:search|find|grep)(?: for)?\s+[\"']?(.+?)[\"'?;]*$", r'entries about "\1"'),
    (rf"^(?:what(?: is|'s)|describe|explain)\s+({_ID})[\s?;]*$", r"show \1"),
    (rf"^history\s+({_ID})", r"history of \1"),
    (rf"({_ID})\s+(?={_ID})", r"\1, "),
    (r"^dependents of\b", "what depends on"),
    (rf"^(?:dependencies|premises) of\s+({_ID})", r"what does \1 depend on"),
    (r"^children of\b", "nodes that are children of"),
    (r"\b(do|does|is|are)n['’]t\b", r"\1 not"),
    (
        rf"\b(depends? on|cites?|mentions?|tagged)\s+(\S+)\s+and\s+(?:on\s+)?([\w:-]+){_CLAUSE}",
        r"\1 \2 and \1 \3",
    ),
    (rf"\b({_VERB})\s+((?:[a-z_-]+\s+){{0,2}}[a-z_-]+s){_CLAUSE}", r"\1 (\2)"),
    (rf"\babout\s+([^\"']+?){_CLAUSE}", r'about "\1"'),
    (r"\bwith(?=\s+\w+\s*[=<>!])", "where"),
    (r"\bgroup(?:ed)? by\b", "by"),
    (r"\b(?:like|includes?)\b", "contains"),
    (r"^(?:what )?(?:changes|changed|is new|happened) (?:since|after)\b", "what changed since"),
    (r"(?<!changed )\bsince\b", "changed since"),
)


def rewordings_of(text: str) -> Iterator[str]:
    for pattern, replacement in _REWORDINGS:
        reworded, count = re.subn(pattern, replacement, text.strip(), flags=re.IGNORECASE)
        if count:
            yield reworded
