"""Imports Claude Code subagents, which are Markdown files whose body is the prompt."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..capabilities import KINDS
from ..plan import Json
from ..resolve.team import TeamResolver
from ..templates import literal
from ..values import as_list, kind_of
from . import front_matter
from .result import ImportNote, ImportResult, Unreadable, positive_int

_WRITING = {"Write", "Edit", "MultiEdit", "NotebookEdit"}
_SHELLS = {"Bash", "PowerShell"}
_READING = {"Read", "Grep", "Glob", "LS", "NotebookRead"}
_IMPORTED_KEYS = {"name", "description", "tools", "disallowedTools", "maxTurns", "model", "permissionMode"}
_TOOL = re.compile(r"[\w*][\w.:*-]*(?:\([^()]*\))?")
_EXAMPLES = re.compile(r"(?:\bExamples?:(?:\s|\\n){0,20})?<example>")


def add_role(result: ImportResult, path: Path) -> str | None:
    """Imports one subagent, and returns its role's name. Returns None for a file that is no subagent."""
    source = str(path)
    fields, body = front_matter.read(path) or ({}, "")
    name = fields.get("name")
    if not name and fields and path.absolute().parent.name == "agents":
        name = path.stem
    if not name:
        result.skipped.append(ImportNote(source, "it has no front matter with a `name`"))
        return None
    if not isinstance(name, str) or "\n" in name.strip():
        raise Unreadable("`name` is not one line of text; write it as in `name: code-reviewer`")
    card = {
        "description": _description(result, source, fields.get("description")),
        "function": "worker",
        **_permissions(result, source, fields),
        "max_iterations": positive_int(fields.get("maxTurns")),
        "prompt": literal(body) + "\n" if body else None,
    }
    for message in _lost_settings(fields):
        result.note(source, message)
    result.leave_out(source, (key for key in fields if key not in _IMPORTED_KEYS))
    return result.add("role", name.strip(), card, source)


def add_blueprint(result: ImportResult, roles: Sequence[str], source: str) -> None:
    """Subagents have no order of their own: as in Claude Code, a lead picks them by their descriptions."""
    if len(roles) == 1:
        stage: Json = {"id": "work", "role": roles[0]}
        if result.role_writes(roles[0]):
            stage["gates"] = ["tests"]
        solo = {"description": f"{roles[0]} does the task alone.", "stages": [stage]}
        result.add("blueprint", roles[0], solo, source)
        return
    work = {"id": "work", "needs": ["plan"], "for_each": "plan.tasks", "role": "implementer"}
    blueprint = {
        "description": "A planner splits the task and gives each part to the member that fits it.",
        "stages": [{"id": "plan", "role": "planner"}, work | {"gates": ["tests"], "back_to": "plan"}],
        "gates": ["tests"],
        "back_to": "plan",
    }
    team = {
        "description": "The subagents imported from Claude Code.",
        "blueprint": result.add("blueprint", "subagents", blueprint, source),
        "members": {role: dict[str, Any]() for role in roles},
    }
    result.add("team", "subagents", team, source)


def _description(result: ImportResult, source: str, value: Any) -> str | None:
    joined = " ".join(map(str, as_list(value or "")))
    text, *examples = _EXAMPLES.split(joined, maxsplit=1)
    if examples:
        result.note(source, "the examples in `description` are left out")
    return " ".join(text.replace("\\n", " ").split()) or None


def _permissions(result: ImportResult, source: str, fields: Json) -> Json:
    """Returns the role's `access` and `tools`, so that it can do no more than the subagent could."""
    allowed = {tool.partition("(")[0] for tool in _tool_names(fields.get("tools", "*"))}
    if allowed & {"*", "All"}:
        allowed = {"Write", "Edit", "Bash"}
    allowed -= set(_tool_names(fields.get("disallowedTools", "")))
    access = "write" if allowed & _WRITING and fields.get("permissionMode") != "plan" else "read"
    if allowed & _SHELLS:
        if access == "read":
            result.note(source, "it has a shell but no writing tool, so what it changes is thrown away")
        return {"access": access}
    if executor := _executor_with_a_shell(result):
        result.note(source, f"it had no shell, but your team's executor `{executor}` always gives one")
        return {"access": access}
    return {"access": access, "tools": ["files"]}


def _executor_with_a_shell(result: ImportResult) -> str | None:
    team = result.catalog.find("team", "default")
    executor = TeamResolver(result.catalog).executor(team["executor"].value if team else None)
    return executor.name if executor and KINDS[executor.kind].reads_through_shell else None


def _tool_names(value: Any) -> list[str]:
    """Returns the tool names in a comma-separated string, a list, or a mapping of names to true and false."""
    names = [name for name, on in value.items() if on] if kind_of(value) == "object" else as_list(value)
    tools: list[str] = _TOOL.findall(re.sub(r"(?i)\ball tools\b", "*", ",".join(map(str, names))))
    known = {tool.lower(): tool for tool in (*_WRITING, *_SHELLS, *_READING, "All")}
    return [known.get(tool.lower(), tool) for tool in tools]


def _lost_settings(fields: Json) -> Iterator[str]:
    known = {*_WRITING, *_SHELLS, *_READING, "*", "All"}
    for tool in _tool_names(fields.get("tools", "")):
        if tool in known:
            continue
        if "(" in tool and tool.partition("(")[0] in known:
            yield f"the limit in `{tool}` is lost: the role has the whole tool"
        else:
            yield f"the tool `{tool}` is left out"
    for tool in _tool_names(fields.get("disallowedTools", "")):
        if "(" in tool:
            yield f"the ban on `{tool}` is lost"
    if fields.get("model") not in (None, "", "inherit"):
        yield f"`model: {fields['model']}` is left out; set `executor` and `model` together in the role"
    if fields.get("permissionMode") not in (None, "", "default", "plan"):
        yield "`permissionMode` is left out: `access` and `owns` say what a role may change"
    if "maxTurns" in fields and not positive_int(fields["maxTurns"]):
        yield "`maxTurns` is left out, as it is not a whole number above 0"
