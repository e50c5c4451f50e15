"""Defines a tool, and makes one from a typed function. Our own loop and the agent CLIs use the same tools."""

import inspect
from collections.abc import Awaitable, Callable
from functools import cache, partial
from typing import Any

import msgspec
from msgspec import Struct

from ...compiler import globs
from ...compiler.plan import Json, ToolSet
from ...compiler.schema.refs import resolve_ref
from ..context.agent_call import AgentCall
from ..processes.threads import in_thread
from .rooted_files import RootedFiles

LONGEST_RESULT = 30_000
"""The most characters of a tool's result that a model is shown."""
PAGE_LENGTH = LONGEST_RESULT - 200
"""The length of one part of a long text. It leaves room for a note on where the next part starts."""
Delegate = Callable[[str], Awaitable[str]]


class Tool(Struct, frozen=True):
    name: str
    description: str
    schema: Json
    run: Callable[[Json], Awaitable[str]]


class ToolUse(Struct, frozen=True):
    """The first parameter of every tool function: the job and the tool set that the call belongs to."""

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
"""Takes a `ToolUse` and typed arguments, and returns text. Its docstring is the description for models."""
_CONDITIONS: dict[Function, Callable[[ToolUse], object]] = {}


def only_if(condition: Callable[[ToolUse], object]) -> Callable[[Function], Function]:
    """Marks a tool so that it is offered only to the jobs for which `condition` is true."""

    def mark(function: Function) -> Function:
        _CONDITIONS[function] = condition
        return function

    return mark


writes = only_if(lambda use: use.call.job.may_change or use.call.job.start.artifacts)
"""Marks a tool that writes files, so that it is offered only to jobs that may write some."""


def from_function(function: Function, use: ToolUse) -> Tool | None:
    """Returns None if the function is marked with a condition that this job does not meet."""
    if function in _CONDITIONS and not _CONDITIONS[function](use):
        return None
    arguments_type = _arguments_type(function)

    async def run(arguments: Json) -> str:
        # Models send null for an argument that they mean to leave out, and numbers in quotes.
        given = {name: value for name, value in arguments.items() if value is not None}
        converted = msgspec.convert(given, arguments_type, strict=False)
        bound = partial(function, use, **msgspec.structs.asdict(converted))
        if inspect.iscoroutinefunction(function):
            return await bound()
        return await in_thread(bound)

    schema = msgspec.json.schema(arguments_type)
    return Tool(function.__name__, inspect.getdoc(function) or "", _simplify(schema, schema), run)


@cache
def _arguments_type(function: Function) -> type[Struct]:
    """Returns a struct with a field for each of the function's parameters after the `ToolUse`."""
    _, *parameters = inspect.signature(function).parameters.values()
    fields: list[Any] = []
    for parameter in parameters:
        default = msgspec.NODEFAULT if parameter.default is parameter.empty else parameter.default
        fields.append((parameter.name, parameter.annotation, default))
    return msgspec.defstruct("Arguments", fields, forbid_unknown_fields=True)


def _simplify(schema: Json, root: Json) -> Json:
    """Inlines each `$ref` and gives each `enum` a type, because some providers reject a schema otherwise."""
    if "$ref" in schema:
        schema = resolve_ref(root, schema["$ref"])
    kept = {key: value for key, value in schema.items() if key not in ("title", "additionalProperties")}
    if "properties" in kept:
        kept["properties"] = {name: _simplify(field, root) for name, field in kept["properties"].items()}
    if "items" in kept:
        kept["items"] = _simplify(kept["items"], root)
    return {"type": "string"} | kept


def clipped(text: str, limit: int = LONGEST_RESULT) -> str:
    """Cuts out the middle, because a listing starts with what matters and a build's output ends with it."""
    if len(text) <= limit:
        return text
    half = limit // 2
    head, tail = text[:half], text[len(text) - half :]
    return f"{head}\n[{len(text) - 2 * half:,} characters are left out here.]\n{tail}"


def page_from(text: str, start: int) -> str:
    """Returns one part of a long text, with a note on where the next part starts."""
    start = max(start, 0)
    end = start + PAGE_LENGTH
    if end >= len(text):
        return text[start:]
    return f"{text[start:end]}\n[There is more, from `start` {end}.]"
