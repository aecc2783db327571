"""Colours for the line being typed. A word is a keyword only where the parser takes it as one."""

import re
from collections.abc import Callable

from lark import Token
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer

from epistemic.cli.repl.partial_parse import keyword_of, tokens_of
from epistemic.model.ids import NUMBERED_ID
from epistemic.query.language.tree_builder import span_of

STYLES = {"prompt": "bold", "keyword": "ansiblue bold", "id": "ansicyan", "literal": "ansigreen"}
_ID = re.compile(rf"([\w-]+:)?{NUMBERED_ID}", re.IGNORECASE)


class QueryLexer(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda number: highlight(document.lines[number])


def highlight(line: str) -> StyleAndTextTuples:
    parts: StyleAndTextTuples = []
    done = 0
    for token in tokens_of(line):
        start, end = span_of(token)
        parts += [("", line[done:start]), (_style(token), line[start:end])]
        done = end
    return [*parts, ("", line[done:])]


def _style(token: Token) -> str:
    if token.type in ("STRING", "NUMBER", "DATE"):
        return "class:literal"
    if token.type == "WORD":
        return "class:id" if _ID.fullmatch(token) else ""
    return "class:keyword" if keyword_of(token.type) else ""
