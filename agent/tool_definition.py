"""A tool as an MCP client and Claude both see it: typed arguments in, text of a bounded size out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from epistemic.discipline.json_strings import decoded, with_decoded_arguments
from epistemic.export.refusal_rendering import leads_text
from epistemic.export.table_rendering import plain
from epistemic.model.diagnostics import EpistemicError, did_you_mean

MAX_REPLY = 8_000
"""The longest reply of a tool, in characters."""
_TRUNCATION_NOTE_LENGTH = 200


class Arguments(BaseModel):
    """A tool's arguments. One that it does not know is refused, since ignoring `dryrun` would write."""

    model_config = ConfigDict(extra="forbid")


class Reply(NamedTuple):
    text: str
    refused: bool = False
    image: bytes | None = None
    """A PNG."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    run: Callable[[Any], str | Reply]
    writes: bool = False
    room: int = MAX_REPLY
    narrowing: str = ""
    """Told to the caller when a reply is longer than `room` characters: how to ask for less."""

    @property
    def schema(self) -> dict[str, Any]:
        """Without pydantic's titles and empty defaults, which a model would pay for on every turn."""
        full = self.arguments.model_json_schema()
        properties = {
            name: _without_title_or_empty_default(schema) for name, schema in full["properties"].items()
        }
        return {"type": "object", "properties": properties} | {k: full[k] for k in ("required",) if k in full}


def call(tools: Iterable[Tool], name: str, given: Mapping[str, Any]) -> Reply:
    """Runs a tool. An error comes back as a reply with its hint, so that the caller can correct the call."""
    named = {tool.name: tool for tool in tools}
    try:
        if name not in named:
            raise EpistemicError(
                "unknown-tool", f"there is no tool {name}.", f"There are {', '.join(named)}."
            )
        tool = named[name]
        result = tool.run(_validated_arguments(tool, given))
        reply = result if isinstance(result, Reply) else Reply(result)
        return reply._replace(text=clipped(plain(reply.text), tool.room, tool.narrowing))
    except EpistemicError as refusal:
        return Reply(clipped(plain(f"{refusal}\n{leads_text(refusal)}".rstrip())), refused=True)
    except OSError as fault:
        return Reply(clipped(plain(f"io-error: {fault}.")), refused=True)


def clipped(text: str, room: int = MAX_REPLY, narrowing: str = "") -> str:
    """At most `room` characters, ending on a whole line where one is near, and saying what is missing."""
    if len(text) <= room:
        return text
    end = room - _TRUNCATION_NOTE_LENGTH
    end = max(text.rfind("\n", end * 9 // 10, end), 0) or end
    return f"{text[:end]}\n… Left out the last {len(text) - end:,} characters. {narrowing}".rstrip()


def _validated_arguments(tool: Tool, given: Mapping[str, Any]) -> Arguments:
    known = tool.arguments.model_fields
    takes = f"{tool.name} takes {', '.join(known) or 'no arguments'}."
    if unknown := next((name for name in given if name not in known), None):
        hint = did_you_mean(unknown, known, takes)
        raise EpistemicError("invalid-arguments", f"there is no argument `{unknown}`.", hint)
    present = {name: value for name, value in given.items() if value is not None}
    arguments = with_decoded_arguments(tool.arguments, present)
    for name, value in arguments.items():
        if known[name].annotation == list[dict[str, Any]] and isinstance(value, list):
            arguments[name] = list(map(decoded, value))
    try:
        return tool.arguments.model_validate(arguments)
    except ValidationError as error:
        raise EpistemicError("invalid-arguments", first_fault(error), takes) from None


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    return f"{f'`{place}`: ' if place else ''}{fault['msg'][:1].lower()}{fault['msg'][1:]}."


def _without_title_or_empty_default(schema: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value for key, value in schema.items() if key != "title" and not (key == "default" and not value)
    }
