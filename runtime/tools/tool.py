"""What a tool is. It is written once, for our own loop and for an agent CLI alike."""

import inspect
from collections.abc import Awaitable, Callable
from functools import cache, partial
from typing import Any

import msgspec
from msgspec import Struct

from ...compiler import globs
from ...compiler.plan import Json, ToolSet
from ..context.agent_call import AgentCall
from ..processes.threads import in_thread
from .rooted_files import RootedFiles

LONGEST_RESULT = 30_000
"""Characters."""
Delegate = Callable[[str], Awaitable[str]]


class Tool(Struct, frozen=True):
    name: str
    description: str
    schema: Json
    run: Callable[[Json], Awaitable[str]]


class ToolUse(Struct, frozen=True):
    """What a tool is given besides its arguments."""

    call: AgentCall
    tool_set: ToolSet
    delegate: Delegate | None = None

    @property
    def checkout(self) -> RootedFiles:
        return RootedFiles(self.call.context.folder, "the checkout", self._may_write)

    def _may_write(self, path: str) -> bool:
        job = self.call.job
        owned = bool(job.may_change) and all(globs.matches(limit, path) for limit in job.may_change)
        return owned or globs.matches(job.start.artifacts, path)


Function = Callable[..., Any]
"""Takes a `ToolUse` and typed arguments, and gives text. Its docstring is what the model is told."""
_CONDITIONS: dict[Function, Callable[[ToolUse], object]] = {}


def only_if(condition: Callable[[ToolUse], object]) -> Callable[[Function], Function]:
    """Marks a tool that is of no use to some jobs, which are then not offered it."""

    def mark(function: Function) -> Function:
        _CONDITIONS[function] = condition
        return function

    return mark


writes = only_if(lambda use: use.call.job.may_change or use.call.job.start.artifacts)


def from_function(function: Function, use: ToolUse) -> Tool | None:
    if function in _CONDITIONS and not _CONDITIONS[function](use):
        return None
    form = _form(function)

    async def run(arguments: Json) -> str:
        # Models send null for an argument that they mean to leave out, and numbers in quotes.
        given = {name: value for name, value in arguments.items() if value is not None}
        work = partial(function, use, **msgspec.structs.asdict(msgspec.convert(given, form, strict=False)))
        return await (work() if inspect.iscoroutinefunction(function) else in_thread(work))

    return Tool(function.__name__, inspect.getdoc(function) or "", _schema(form), run)


@cache
def _form(function: Function) -> type[Struct]:
    _, *parameters = inspect.signature(function).parameters.values()
    fields: list[Any] = [
        (each.name, each.annotation, msgspec.NODEFAULT if each.default is each.empty else each.default)
        for each in parameters
    ]
    return msgspec.defstruct("Arguments", fields, forbid_unknown_fields=True)


def _schema(form: type[Struct]) -> Json:
    """With no `$ref`, and a type beside each `enum`: some providers refuse any other."""
    _, parts = msgspec.json.schema_components([form], ref_template="{name}")

    def plain(schema: Json) -> Json:
        schema = parts[schema["$ref"]] if "$ref" in schema else schema
        kept = {key: value for key, value in schema.items() if key not in ("title", "additionalProperties")}
        if "properties" in kept:
            kept["properties"] = {name: plain(each) for name, each in kept["properties"].items()}
        if "items" in kept:
            kept["items"] = plain(kept["items"])
        return {"type": "string"} | kept

    return plain(parts["Arguments"])


def clipped(text: str, most: int = LONGEST_RESULT) -> str:
    """Keeps both ends, since a listing starts with what matters and a build ends with it."""
    if len(text) <= most:
        return text
    half = most // 2
    return (
        f"{text[:half]}\n[{len(text) - 2 * half:,} characters are left out here.]\n{text[len(text) - half :]}"
    )


def page_from(text: str, start: int) -> str:
    end = max(start, 0) + LONGEST_RESULT - 200
    return text[max(start, 0) : end] + (f"\n[There is more, from `start` {end}.]" if end < len(text) else "")
