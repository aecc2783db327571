"""The fields of entries, each declared once: its labels, its shape, its link and its roles."""

import re
import unicodedata
from collections.abc import Iterator
from enum import Flag, IntEnum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from epistemic.model.kinds import LinkType
from epistemic.model.status import leading_words


class Shape(IntEnum):
    TEXT = auto()
    WORD = auto()  # a word or two, perhaps with a remark
    CODE = auto()  # written between backticks
    IDS = auto()  # a list of ids; the text as written if it holds more than ids
    WORDS = auto()  # a list
    SOURCES = auto()  # a list of `label ← place «quote»`


class Role(Flag):
    NONE = 0
    SCOPE = auto()  # says where a belief holds
    FALSIFIER = auto()  # says what would show it wrong
    INHERITED = auto()  # is copied to the parts of a belief that is split
    BOOKKEEPING = auto()  # says nothing about the subject, so similarity search ignores it


class Field(NamedTuple):
    """A field as one syntax writes it: markdown, or YAML and JSON."""

    name: str
    label: str
    """Its official label or key."""
    aliases: str = ""
    shape: Shape = Shape.TEXT
    link: LinkType | None = None
    inverse: bool = False
    """The ids in it link to this entry, and not the other way."""


class Raw:
    """Declares a field. As an attribute of an entry it gives the value as written, or None.

    `markdown` and `yaml` hold the official label and then its aliases, separated by `|`. `name` is needed
    where the attribute can't have the field's name. A field with a `column` number has its own column in
    the store, which takes a migration; the others are stored together as JSON.
    """

    def __init__(
        self, markdown: str = "", shape: Shape = Shape.TEXT, link: LinkType | None = None, *,
        yaml: str = "", role: Role = Role.NONE, column: int = 0, inverse: bool = False, name: str = "",
    ) -> None:  # fmt: skip
        self.labels = {"markdown": markdown, "yaml": yaml}
        self.name, self.shape, self.link, self.inverse = name, shape, link, inverse
        self.role, self.column = role, column

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = self.name or name

    def __get__(self, entry: "KnownFields", owner: type) -> Any:
        return entry.fields.get(self.name)


class Text(Raw):
    """A field that is read as text. It is None if it is absent or empty."""

    def __get__(self, entry: "KnownFields", owner: type) -> str | None:
        value = entry.fields.get(self.name)
        return None if value is None else column_value(self.name, value)


class Items(Raw):
    """A field that is read as a list of texts."""

    def __get__(self, entry: "KnownFields", owner: type) -> list[str]:
        return texts_in(entry.fields.get(self.name))


L, BOOKKEEPING = LinkType, Role.BOOKKEEPING


# fmt: off
class KnownFields:
    """Every field that the format knows. Those with a markdown label are in their official order."""

    __slots__ = ()
    fields: dict[str, Any]

    statement = Text(
        "Statement|claim|assertion|claim statement|陈述|陳述|声明|聲明|主张|主張|断言|命题|表述|论断"
        "|afirmação|declaração|enunciado", yaml="statement", column=4)
    rationale = Text("Rationale|理由|justificativa", column=11)
    verifies = Raw("Verifies|tests|验证|verifica", Shape.IDS, L.VERIFIES, yaml="verifies", role=BOOKKEEPING)
    conditions = Text(
        "Conditions|condition|scope|boundary|boundaries|boundary conditions|条件|條件|适用条件|范围|适用范围"
        "|边界|边界条件|condições|escopo", role=Role.SCOPE | Role.INHERITED, column=5)
    holds_when = Text("Holds when", Shape.CODE, role=Role.SCOPE, column=7)
    sources = Items(
        "Sources|source|来源|fontes|fonte", Shape.SOURCES, L.CITES, role=BOOKKEEPING)
    status_text = Text(
        "Status|current status|claim status|状态|狀態|当前状态|estado|situação", Shape.WORD,
        yaml="status", role=BOOKKEEPING, name="status")
    provenance = Text(
        "Provenance|出处|溯源|proveniência|procedência", Shape.WORD,
        yaml="provenance", role=BOOKKEEPING, column=2)
    falsification = Text(
        "Falsification|falsification criteria|falsification criterion|falsification condition"
        "|falsification conditions|falsification test|falsifier|falsifiability|falsified if|falsifiable if"
        "|證偽條件|證偽標準|证伪|证伪条件|证伪标准|可证伪条件|可证伪标准|可证伪性"
        "|falsificação|critério de falsificação|critérios de falsificação|critérios de falseamento"
        "|critério de falseamento|critério de refutação|critérios de refutação",
        yaml="falsifier", role=Role.FALSIFIER, column=6)
    falsified_when = Text("Falsified when", Shape.CODE, role=Role.FALSIFIER, column=8)
    tested_on = Text("Tested on", Shape.CODE, role=Role.FALSIFIER, column=9)
    proof = Text(
        "Proof|evidence|proof pointer|proof pointers|证明|证据|prova|provas|evidência|evidências",
        link=L.CITES, role=Role.INHERITED | BOOKKEEPING, column=10)
    evidence_basis = Text(
        "Evidence basis|证据基础|证据依据|base de evidência", link=L.CITES)
    sensitivity = Text("Sensitivity|敏感度|sensibilidade", Shape.WORD, role=BOOKKEEPING)
    bounds = Text("Bounds", role=Role.SCOPE)
    code_ref = Text("Code ref|code refs|code reference", role=BOOKKEEPING)
    dependencies = Raw(
        "Dependencies|dependency|dependence|depends|depends upon|deps|also depends on|claim dependencies"
        "|builds on|premises|prerequisites|依赖|依赖于|依赖关系|依赖项|前置依赖|依賴|依賴關係"
        "|dependência|dependências|depende de", Shape.IDS, L.DEPENDS_ON,
        yaml="also_depends_on|dependencies", role=BOOKKEEPING, name="depends_on")
    contradicts = Raw(
        "Contradicts|conflicts with", Shape.IDS, L.CONTRADICTS, yaml="contradicts|conflicts with")
    supersedes = Raw("Supersedes|replaces", Shape.IDS, L.SUPERSEDES, yaml="supersedes")
    superseded_by = Raw("Superseded by|merged into|replaced by", Shape.IDS, L.SUPERSEDES, inverse=True)
    acknowledged = Raw("Acknowledged", Shape.IDS)
    conflict = Text("Conflict")
    written_tags = Raw(
        "Tags|tag|keywords|标签|標籤|etiquetas", Shape.WORDS, yaml="tags", role=Role.INHERITED, name="tags")
    last_revised = Text("Last revised|最后修订|última revisão", Shape.WORD, role=BOOKKEEPING)
    taste = Text("Taste")

    # Nodes, observations and predictions
    written_id = Text(yaml="id|node id|nodeid", name="id")
    written_type = Raw(
        shape=Shape.WORD, yaml="type|kind|node type", role=BOOKKEEPING, column=1, name="type")
    written_title = Text(yaml="title|label|name", name="title")
    timestamp = Text(yaml="timestamp", role=BOOKKEEPING, column=3)
    description = Text(yaml="description", column=12)
    hypothesis = Text(yaml="hypothesis", column=14)
    result = Text(yaml="result|outcome", column=13)
    failure_mode = Text(yaml="failure_mode|why failed|failure", column=15)
    lesson = Text(yaml="lesson|lessons|lesson learned", column=16)
    choice = Text(yaml="choice|decision", column=17)
    alternatives = Items(yaml="alternatives")
    pivot_from = Text(yaml="from|prior direction", name="from")
    pivot_to = Text(yaml="to|new direction", name="to")
    trigger = Text(yaml="trigger|reason")
    content = Text(yaml="content|text|observation", column=18)
    context = Text(yaml="context", column=19)
    potential_type = Text(yaml="potential_type", role=BOOKKEEPING)
    evidence = Text(link=L.CITES, yaml="evidence", role=BOOKKEEPING)
    basis = Text(link=L.CITES, yaml="basis")
    source_refs = Items(link=L.CITES, yaml="source_refs", role=BOOKKEEPING)
    parent = Raw("", Shape.IDS, L.CHILD_OF, yaml="parent|parents|parent id|parentid|parent ids",
                 role=BOOKKEEPING)
    builds_on = Raw("", Shape.IDS, L.DEPENDS_ON, yaml="builds_on", role=BOOKKEEPING)
    support_level = Text(yaml="support_level", role=BOOKKEEPING)
    refutes = Raw("", Shape.IDS, L.CONTRADICTS, yaml="refutes")
    same_as = Text(yaml="same_as")
    bound_to = Raw("", Shape.IDS, L.BOUND_TO, yaml="bound_to", role=BOOKKEEPING)
    promoted = Raw(yaml="promoted", role=BOOKKEEPING)
    promoted_to = Text(link=L.PROMOTED_TO, yaml="promoted_to", role=BOOKKEEPING)
    crystallized_via = Text(yaml="crystallized_via", role=BOOKKEEPING)
    stale = Text(yaml="stale", role=BOOKKEEPING)
    children = Raw("", Shape.IDS, L.CHILD_OF, yaml="children|child ids|children ids", inverse=True,
                   role=BOOKKEEPING)

    # Without a label, a field is read only under its own name.
    summary = Text(column=20)
    because = Text()
    confidence = Text()
    settled_timestamp = Text()
    next_tries = Items()
    ruled_out = Items()
    last_turn = Text()
    turn_count = Raw()
    threads_closed = Items()
    holds_regardless = Text()
    premises_reviewed = Text(role=BOOKKEEPING)
    split_into = Text()
    history = Text()
    history_head = Text()
    source = Text(role=BOOKKEEPING)
    verdicts = Raw(role=BOOKKEEPING)
    evidence_files = Raw(role=BOOKKEEPING)
# fmt: on


# The official order of keys. A key that is not listed goes at the `*`.
_YAML_ORDER = """id type title timestamp provenance support_level statement falsification description
hypothesis result failure_mode lesson choice alternatives from to trigger content context potential_type
evidence basis source_refs status parent depends_on builds_on contradicts refutes supersedes verifies
same_as bound_to promoted promoted_to crystallized_via stale tags * children"""
_YAML_PLACES = {name: place for place, name in enumerate(_YAML_ORDER.split())}
_DECLARED = [field for field in vars(KnownFields).values() if isinstance(field, Raw)]


def _written_in(syntax: str) -> Iterator[Field]:
    for field in _DECLARED:
        label, _, aliases = field.labels[syntax].partition("|")
        if label:
            yield Field(field.name, label, aliases, field.shape, field.link, field.inverse)


MARKDOWN_FIELDS = tuple(_written_in("markdown"))
YAML_FIELDS = tuple(sorted(_written_in("yaml"), key=lambda f: _YAML_PLACES.get(f.name, _YAML_PLACES["*"])))
TEXT_COLUMNS = tuple(field.name for field in sorted(_DECLARED, key=lambda f: f.column) if field.column)


def fields_with(role: Role) -> tuple[str, ...]:
    """The names of the fields that have this role, or one of these roles."""
    return tuple(field.name for field in _DECLARED if field.role & role)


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


@lru_cache(maxsize=4096)
def yaml_field(key: str) -> Field | None:
    """The field that a YAML or JSON key names."""
    return YAML_KEYS.get(field_name(key))


def known_field(key: str) -> Field | None:
    """The field that a key or a markdown label names."""
    return yaml_field(key) or MARKDOWN_LABELS.get(field_name(key))


def column_value(name: str, value: Any) -> str | None:
    """A field's value as text. A type or a provenance is reduced to its leading words."""
    text = as_text(value)
    if text and name == "type":
        word = field_name(leading_words(text))
        return "dead_end" if word == "deadend" else word
    if text and name == "provenance":
        return leading_words(text) or None
    return text


def texts_in(value: Any) -> list[str]:
    """The text of each item of a list. A single value is a list of one."""
    return list(filter(None, map(as_text, value if isinstance(value, list) else [value])))


def as_text(value: Any) -> str | None:
    """Any field's value as plain text; None if it is empty."""
    if type(value) is str or value is None:
        return value or None
    match value:
        case bool():
            return "true" if value else "false"
        case list():
            return "; ".join(filter(None, map(as_text, value))) or None
        case dict():
            return "; ".join(f"{key}: {as_text(item) or ''}" for key, item in value.items()) or None
    return str(value) or None
