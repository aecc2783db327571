"""The fields of entries: their names, the labels that people write for them, and their shapes."""

import re
import unicodedata
from enum import IntEnum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from epistemic.model.vocabulary import LinkType


class Shape(IntEnum):
    TEXT = auto()
    WORD = auto()  # a word or two, perhaps with a remark
    CODE = auto()  # written between backticks
    IDS = auto()  # a list of ids; the text as written if it holds more than ids
    WORDS = auto()  # a list
    SOURCES = auto()  # a list of `label ← place «quote»`


class Field(NamedTuple):
    name: str
    label: str
    """Its label in the official markdown dialect."""
    aliases: str = ""
    shape: Shape = Shape.TEXT
    link: LinkType | None = None
    inverse: bool = False
    """The ids in it link to this entry, and not the other way."""


L = LinkType

# Entries in markdown, in the official order. A dialect is one more alias.
MARKDOWN_FIELDS = (
    Field("statement", "Statement",
          "claim|assertion|claim statement|陈述|陳述|声明|聲明|主张|主張|断言|命题|表述|论断"
          "|afirmação|declaração|enunciado"),
    Field("rationale", "Rationale", "理由|justificativa"),
    Field("verifies", "Verifies", "tests|验证|verifica", Shape.IDS, L.VERIFIES),
    Field("conditions", "Conditions",
          "condition|scope|boundary|boundaries|boundary conditions|条件|條件|适用条件|范围|适用范围"
          "|边界|边界条件|condições|escopo"),
    Field("holds_when", "Holds when", "", Shape.CODE),
    Field("sources", "Sources", "source|来源|fontes|fonte", Shape.SOURCES, L.CITES),
    Field("status", "Status", "current status|claim status|状态|狀態|当前状态|estado|situação", Shape.WORD),
    Field("provenance", "Provenance", "出处|溯源|proveniência|procedência", Shape.WORD),
    Field("falsification", "Falsification",
          "falsification criteria|falsification criterion|falsification condition|falsification conditions"
          "|falsification test|falsifier|falsifiability|falsified if|falsifiable if"
          "|證偽條件|證偽標準|证伪|证伪条件|证伪标准|可证伪条件|可证伪标准|可证伪性"
          "|falsificação|critério de falsificação|critérios de falsificação|critérios de falseamento"
          "|critério de falseamento|critério de refutação|critérios de refutação"),
    Field("falsified_when", "Falsified when", "", Shape.CODE),
    Field("tested_on", "Tested on", "", Shape.CODE),
    Field("proof", "Proof",
          "evidence|proof pointer|proof pointers|证明|证据|prova|provas|evidência|evidências",
          link=L.CITES),
    Field("evidence_basis", "Evidence basis", "证据基础|证据依据|base de evidência", link=L.CITES),
    Field("sensitivity", "Sensitivity", "敏感度|sensibilidade", Shape.WORD),
    Field("bounds", "Bounds"),
    Field("code_ref", "Code ref", "code refs|code reference"),
    Field("depends_on", "Dependencies",
          "dependency|dependence|depends|depends upon|deps|also depends on|claim dependencies|builds on"
          "|premises|prerequisites|依赖|依赖于|依赖关系|依赖项|前置依赖|依賴|依賴關係"
          "|dependência|dependências|depende de",
          Shape.IDS, L.DEPENDS_ON),
    Field("contradicts", "Contradicts", "conflicts with", Shape.IDS, L.CONTRADICTS),
    Field("supersedes", "Supersedes", "replaces", Shape.IDS, L.SUPERSEDES),
    Field("superseded_by", "Superseded by", "merged into|replaced by", Shape.IDS, L.SUPERSEDES, inverse=True),
    Field("acknowledged", "Acknowledged", "", Shape.IDS),
    Field("conflict", "Conflict"),
    Field("tags", "Tags", "tag|keywords|标签|標籤|etiquetas", Shape.WORDS),
    Field("last_revised", "Last revised", "最后修订|última revisão", Shape.WORD),
    Field("taste", "Taste"),
)  # fmt: skip

# Entries in YAML and JSON, in the official order. Here the label is the official key.
YAML_FIELDS = (
    Field("id", "id", "node id|nodeid"),
    Field("type", "type", "kind|node type", Shape.WORD),
    Field("title", "title", "label|name"),
    Field("timestamp", "timestamp"),
    Field("provenance", "provenance", "", Shape.WORD),
    Field("statement", "statement"),
    Field("falsification", "falsifier"),
    Field("description", "description"),
    Field("hypothesis", "hypothesis"),
    Field("result", "result", "outcome"),
    Field("failure_mode", "failure_mode", "why failed|failure"),
    Field("lesson", "lesson", "lessons|lesson learned"),
    Field("choice", "choice", "decision"),
    Field("alternatives", "alternatives"),
    Field("from", "from", "prior direction"),
    Field("to", "to", "new direction"),
    Field("trigger", "trigger", "reason"),
    Field("content", "content", "text|observation"),
    Field("context", "context"),
    Field("potential_type", "potential_type"),
    Field("evidence", "evidence", link=L.CITES),
    Field("basis", "basis", link=L.CITES),
    Field("source_refs", "source_refs", link=L.CITES),
    Field("status", "status", "", Shape.WORD),
    Field("parent", "parent", "parents|parent id|parentid|parent ids", Shape.IDS, L.CHILD_OF),
    Field("depends_on", "also_depends_on", "dependencies", Shape.IDS, L.DEPENDS_ON),
    Field("contradicts", "contradicts", "conflicts with", Shape.IDS, L.CONTRADICTS),
    Field("refutes", "refutes", "", Shape.IDS, L.CONTRADICTS),
    Field("supersedes", "supersedes", "", Shape.IDS, L.SUPERSEDES),
    Field("verifies", "verifies", "", Shape.IDS, L.VERIFIES),
    Field("same_as", "same_as"),
    Field("bound_to", "bound_to", "", Shape.IDS, L.BOUND_TO),
    Field("promoted", "promoted"),
    Field("promoted_to", "promoted_to", link=L.PROMOTED_TO),
    Field("crystallized_via", "crystallized_via"),
    Field("stale", "stale"),
    Field("tags", "tags", "", Shape.WORDS),
    Field("children", "children", "child ids|children ids", Shape.IDS, L.CHILD_OF, inverse=True),
)


@lru_cache(maxsize=4096)
def field_name(label: str) -> str:
    """`Code ref`, `code-ref` and `CODE_REF` are all `code_ref`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", label).casefold()))


def _by_label(fields: tuple[Field, ...]) -> dict[str, Field]:
    labels = (
        (label, field) for field in fields for label in (field.name, field.label, *field.aliases.split("|"))
    )
    named = {field_name(label): field for label, field in labels if label}
    return {_unaccented(name): field for name, field in named.items()} | named


def _unaccented(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))


MARKDOWN_LABELS = _by_label(MARKDOWN_FIELDS)
YAML_KEYS = _by_label(YAML_FIELDS)

_LABEL_GAP = re.compile(r"[/|&]|\sand\s|(?<=[\u3400-\u9fff])\s*(?=[A-Za-z])|(?<=[a-z])\s*(?=[\u3400-\u9fff])")


@lru_cache(maxsize=4096)
def labelled_field(label: str) -> Field | None:
    """The markdown field that a label names, even as a pair: `Proof/Evidence`, `状态 Status`."""
    if known := MARKDOWN_LABELS.get(field_name(label)):
        return known
    parts = [MARKDOWN_LABELS.get(field_name(part)) for part in _LABEL_GAP.split(label)]
    return parts[0] if len(set(parts)) == 1 else None


# The fields that are SQL columns. Any other rides along in `extra`.
TEXT_COLUMNS = (
    "type", "provenance", "timestamp", "statement", "conditions", "falsification", "holds_when",
    "falsified_when", "tested_on", "proof", "rationale", "description", "result", "hypothesis",
    "failure_mode", "lesson", "choice", "content", "context", "summary",
)  # fmt: skip


def as_text(value: Any) -> str | None:
    """Any field's value as plain text; None if it is empty."""
    if type(value) is str:
        return value or None
    match value:
        case bool():
            return "true" if value else "false"
        case list():
            return "; ".join(filter(None, map(as_text, value))) or None
        case dict():
            return "; ".join(f"{key}: {as_text(item) or ''}" for key, item in value.items()) or None
    return None if value is None else str(value) or None
