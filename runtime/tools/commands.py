"""Turns the `commands` of a tool spec, which have typed arguments, into tools."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from ...compiler import templates
from ...compiler.plan import Json, ToolCommand
from ..context.agent_call import AgentCall
from .errors import ToolError
from .run_command import output_of
from .tool import Tool, ToolUse


def tools(use: ToolUse) -> Iterator[Tool]:
    for name, command in use.tool_set.commands.items():
        description = command.description or use.tool_set.description
        yield Tool(name, description, _schema(command), partial(_run, command, use.call))


def _schema(command: ToolCommand) -> Json:
    required = [name for name, schema in command.arguments.items() if "default" not in schema]
    return {"type": "object", "properties": command.arguments, "required": required}


async def _run(command: ToolCommand, call: AgentCall, arguments: Json) -> str:
    values = _validated_arguments(command, arguments)
    render = partial(templates.render, lookup=values.__getitem__)
    run = command.run
    if not isinstance(run, str):
        run = tuple(render(word) for word in run)
        _refuse_options(command, run)
    workspace = replace(call.context.workspace, pass_env=call.context.workspace.pass_env + command.pass_env)
    call = replace(call, context=replace(call.context, workspace=workspace))
    env = {name: render(template) for name, template in command.env.items()}
    return await output_of(run, call, env, command.timeout)


def _validated_arguments(command: ToolCommand, arguments: Json) -> Json:
    """Validates the arguments, and returns them with their defaults filled in."""
    from ...compiler.schema.validation import validator, violations

    checker = validator(_schema(command) | {"additionalProperties": False})
    if found := violations(checker, arguments, "the call"):
        raise ToolError(f"The arguments do not fit: {'; '.join(error.message for error in found)}")
    return {name: arguments.get(name, schema.get("default")) for name, schema in command.arguments.items()}


def _refuse_options(command: ToolCommand, argv: tuple[str, ...]) -> None:
    """Rejects a free-text argument that the command would read as an option, such as `--output=FILE`."""
    for template, word in zip(command.run, argv, strict=True):
        if template == "--":
            return
        if not word.startswith("-") or template.startswith("-"):
            continue
        if any(_is_free_text(command.arguments.get(name, {})) for name in templates.names(template)):
            raise ToolError(f"{word!r} starts with a dash, so the command would take it for an option.")


def _is_free_text(schema: Json) -> bool:
    return "enum" not in schema and schema.get("type") not in ("integer", "number", "boolean")
