"""The user's own tools: commands with typed arguments."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from ...compiler import templates
from ...compiler.plan import Json, ToolCommand
from ..context.agent_call import AgentCall
from .errors import ToolError
from .running import output_of
from .tool import Tool, ToolUse


def tools(use: ToolUse) -> Iterator[Tool]:
    for name, command in use.tool_set.commands.items():
        description = command.description or use.tool_set.description
        yield Tool(name, description, _schema(command), partial(_run, command, use.call))


def _schema(command: ToolCommand) -> Json:
    required = [name for name, schema in command.arguments.items() if "default" not in schema]
    return {"type": "object", "properties": command.arguments, "required": required}


async def _run(command: ToolCommand, call: AgentCall, arguments: Json) -> str:
    values = _checked(command, arguments)
    render = partial(templates.render, lookup=values.__getitem__)
    run = command.run if isinstance(command.run, str) else tuple(map(render, command.run))
    if not isinstance(command.run, str):
        _refuse_options(command, tuple(run))
    workspace = replace(call.context.workspace, pass_env=call.context.workspace.pass_env + command.pass_env)
    call = replace(call, context=replace(call.context, workspace=workspace))
    return await output_of(run, call, {name: render(it) for name, it in command.env.items()}, command.timeout)


def _checked(command: ToolCommand, arguments: Json) -> Json:
    from ...compiler.schema.validation import validator, violations

    checker = validator(_schema(command) | {"additionalProperties": False})
    if found := violations(checker, arguments, "the call"):
        raise ToolError(f"The arguments do not fit: {'; '.join(each.message for each in found)}")
    return {name: arguments.get(name, schema.get("default")) for name, schema in command.arguments.items()}


def _refuse_options(command: ToolCommand, argv: tuple[str, ...]) -> None:
    """Free text at the start of a word could pass for an option, such as `--output=FILE`."""
    for written, word in zip(command.run, argv, strict=True):
        if written == "--":
            return
        schemas = [command.arguments.get(name, {}) for name in templates.names(written)]
        if word.startswith("-") and not written.startswith("-") and not all(map(_is_closed, schemas)):
            raise ToolError(f"{word!r} starts with a dash, so the command would take it for an option.")


def _is_closed(schema: Json) -> bool:
    return "enum" in schema or schema.get("type") in ("integer", "number", "boolean")
