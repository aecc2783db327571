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
FALSE_PREMISES = ("refuted", "withdrawn", "superseded")
"""What depends on a belief with one of these is undermined."""
STANDINGS = ("undermined", "contested", "ungrounded", "sound")
PROVENANCES = ("user", "user-revised", "ai-suggested", "ai-executed")

_TRANSLATIONS = {
    "hypothesis": "假设 假設 假说 hipótese hipotese",
    "untested": "未测试 未检验 未验证",
    "testing": "测试中 检验中 验证中",
    "supported": "支持 已支持 得到支持 已获支持 suportado suportada sustentado sustentada apoiado apoiada",
    "weakened": "已削弱 被削弱 enfraquecido enfraquecida",
    "refuted": "已反驳 被反驳 已驳斥 已证伪 被证伪 已推翻 被推翻 已否定 refutado refutada",
    "withdrawn": "已撤回 撤回 retirado retirada",
    "superseded": "已取代 被取代 substituído substituída",
}
_KNOWN = {word: status for status, words in _TRANSLATIONS.items() for word in words.split()}
_KNOWN |= {status: status for status in STATUSES}
_PHRASES = {"em teste": "testing", "não testado": "untested", "não testada": "untested"}

# Any other word before a known one may negate or hedge it, so the text is left to speak for itself.
_EMPHASIS = frozenset({
    "clearly", "conclusively", "currently", "decisively", "definitively", "directly", "empirically",
    "experimentally", "firmly", "fortemente", "fully", "highly", "independently", "now", "robustly", "still",
    "strong", "strongly", "very", "well", "working",
})  # fmt: skip
_HEDGES = r"(?:in part|partial|partially|partly|weakly|tentatively|provisionally|parcialmente|部分)"
_HEDGE = re.compile(rf"\b{_HEDGES}\b|\?")
_HEDGE_AS_REMARK = re.compile(rf"\w+\s*(?:[(（]{_HEDGES}[)）]|[,—–-]\s*{_HEDGES}(?=\s*(?:[.;(]|$)))")
_MARKUP = re.compile(r"~~[^~]*~~|</?[a-z]+>|^:\w+:|[*`\[\]\"“”]")
_LEAD = re.compile(r"[\W_]*(?:\d{4}-\d\d-\d\d\W+)?")  # bullets, emoji, a date
_REMARK = re.compile(r"[(（;；,，。:：—–\n]|\.(?:\s|$)|\s-+\s")
_BRACKETED = re.compile(r"\([^()]*\)|（[^（）]*）")
_ARROW = re.compile(r"→|->|=>")
_JOINING = frozenset({"or", "then"})
_LONGEST = 500  # characters that are searched for a status


@lru_cache(maxsize=1024)
def leading_words(text: str) -> str:
    """The text before any remark, in lower case and without markup."""
    return " ".join(_REMARK.split(_bare(text), maxsplit=1)[0].strip("_ ").split())


@lru_cache(maxsize=1024)
def status_of(text: str) -> str | None:
    """`Strongly supported (small cups)` is `supported`; `not supported` stays as it is."""
    if hedged := _HEDGE_AS_REMARK.match(_bare(text)):
        return hedged[0]
    head = leading_words(text)
    steps = _ARROW.split(leading_words(_BRACKETED.sub(" ", text)))
    # In `testing → supported` the last step counts, but not in `superseded → C09`.
    if len(steps) > 1 and not any(map(str.isdigit, steps[-1])):
        return _known_word(steps[-1]) or steps[-1].strip() or head
    return _known_word(_ARROW.split(head)[0]) or head or text.strip("-—– \n") or None


def _bare(text: str) -> str:
    return _LEAD.sub("", _MARKUP.sub("", text[:_LONGEST]).casefold(), count=1)


def _known_word(text: str) -> str | None:
    words = [word for word in re.findall(r"[^\W_]+", text) if word not in _EMPHASIS]
    if not words or words[0] not in _KNOWN or _HEDGE.search(text):
        return _PHRASES.get(" ".join(words))
    status = _KNOWN[words[0]]
    rival = _KNOWN.get(next((word for word in words[1:] if word not in _JOINING), ""), status)
    agreeing = {status, rival} <= set(FALLEN) or " ".join(words[1:2]) == "hypothesis"
    return status if rival == status or agreeing else None
