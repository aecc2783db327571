"""Statuses, and how to find the known word in what people write."""

import re
from functools import lru_cache

CLAIM_STATUSES = (
    "hypothesis",
    "untested",
    "testing",
    "supported",
    "weakened",
    "refuted",
    "withdrawn",
    "superseded",
)
HEURISTIC_STATUSES = ("active", "weakened", "retired")
NODE_STATUSES = ("open", "resolved", "unresolved")
STATUSES = tuple(
    dict.fromkeys((*CLAIM_STATUSES, *HEURISTIC_STATUSES, *NODE_STATUSES, "promoted", "confirmed"))
)
FALLEN = ("refuted", "withdrawn", "superseded", "retired")
"""A belief with one of these is no longer held."""
PROVENANCES = ("user", "user-revised", "ai-suggested", "ai-executed")

_TRANSLATIONS = {
    "hypothesis": "假设 假说 hipótese",
    "supported": "支持 已支持 得到支持 suportado suportada sustentado sustentada apoiado apoiada",
    "refuted": "已反驳 被反驳 已证伪 已推翻 已否定 refutado refutada",
    "withdrawn": "已撤回 撤回 retirado retirada",
}
_KNOWN = {word: status for status, words in _TRANSLATIONS.items() for word in words.split()}
_KNOWN |= {status: status for status in STATUSES}

# Any other word before a known one may negate or hedge it, so the text is left to speak for itself.
_EMPHASIS = frozenset(
    [
        "strongly",
        "strong",
        "well",
        "fully",
        "directly",
        "clearly",
        "empirically",
        "experimentally",
        "robustly",
        "firmly",
        "decisively",
        "conclusively",
        "definitively",
        "independently",
        "now",
        "still",
        "currently",
        "very",
        "highly",
        "working",
        "fortemente",
    ]
)
_HEDGE_AFTER = re.compile(r"\b(in part|partially|partly|weakly|tentatively|provisionally|parcialmente)\b|\?")
_REMARK = re.compile(r"[(（;；,，。:：—–\n]|\.(?:\s|$)|\s-+\s")


def leading_words(text: str) -> str:
    """The text before any remark, in lower case and without markup."""
    bare = re.sub(r"~~.*?~~|[*`\[\]\"“”]", "", text).casefold()
    bare = re.sub(r"^[\W_]+", "", bare)
    return " ".join(_REMARK.split(bare, maxsplit=1)[0].strip("_ ").split())


@lru_cache(maxsize=1024)
def status_of(text: str) -> str | None:
    """`Strongly supported (small cups)` is `supported`; `not supported` stays as it is."""
    head = leading_words(text)
    latest = re.split(r"→|->|=>", head)[-1]
    words = [word for word in re.findall(r"[^\W_]+", latest) if word not in _EMPHASIS]
    if words and words[0] in _KNOWN and not _HEDGE_AFTER.search(latest):
        undecided = (len(words) > 2 and words[1] == "or") or re.search(r"\w\s*[/|]\s*\w", latest)
        if not (undecided and sum(word in _KNOWN for word in words) > 1):
            return _KNOWN[words[0]]
    return head or None
