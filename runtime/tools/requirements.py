"""Checks that this machine has what a tool set needs: extras, keys and programs.

The preview uses this module, so it imports no tool set's own module.
"""

import os
import shutil
from collections.abc import Iterator

from ...compiler.errors import UserError
from ...compiler.installation import extras
from ...compiler.plan import McpServer, ToolSet
from ..processes.masking import looks_secret
from . import MODULE_OF, MODULES
from .search_providers import PROVIDERS

_USUAL_KEYS = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FEDERATION_RULE_ID"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}
"""The key variables of model providers. For other providers, only a request shows that a key is missing."""


def problem(tool_set: ToolSet) -> UserError | None:
    """Returns the first thing that the tool set lacks on this machine."""
    for found in _problems(tool_set, f"The tool set `{tool_set.name}`"):
        if found:
            return found
    return None


def model_key_problem(who: str, model: str, api_base: str | None, variable: str | None) -> UserError | None:
    """Checks the key that a spec names, or else the usual key of the model's provider."""
    if variable or api_base:
        return _key_problem(who, variable)
    usual = _USUAL_KEYS.get(model.partition("/")[0], ())
    if usual and not any(os.environ.get(name) for name in usual):
        return _unset_problem(who, usual[0])
    return None


def _key_problem(who: str, variable: str | None) -> UserError | None:
    """A key's variable must be set, and its name must be one that is masked and hidden from agents' code."""
    if not variable:
        return None
    if not looks_secret(variable, ""):
        return UserError(
            f"{who} takes its key from {variable}, a name that is not hidden from commands and logs.",
            f"Keep the key in a variable whose name ends in _KEY or _TOKEN, such as {variable}_KEY.",
        )
    return _unset_problem(who, variable)


def _problems(tool_set: ToolSet, who: str) -> Iterator[UserError | None]:
    for tool in tool_set.built_in:
        module = MODULES[MODULE_OF[tool]]
        for name in module.imports:
            yield missing_extra(who, module.extra, name)
    for command in tool_set.commands.values():
        if not isinstance(command.run, str):
            yield _not_installed(who, command.run[0])
    if tool_set.mcp:
        yield from _server_problems(who, tool_set.mcp)
    if search := tool_set.search:
        provider = PROVIDERS[search.provider]
        yield _key_problem(who, search.api_key_env or provider.key_variable)
        if not (search.url or provider.url):
            yield UserError(
                f"{who} does not say where {search.provider} is.", "Give `search.url` in its spec."
            )
    if image := tool_set.image:
        yield model_key_problem(who, image.model, image.api_base, image.api_key_env)
    elif "generate_image" in tool_set.built_in:
        yield UserError(f"{who} names no model for `generate_image`.", "Give `image.model` in its spec.")


def missing_extra(who: str, extra: str, module: str) -> UserError | None:
    error = extras.missing(extra, module)
    if not error:
        return None
    return UserError(f"{who} needs the `{extra}` extra, which is not installed.", error.remedy)


def _server_problems(who: str, server: McpServer) -> Iterator[UserError | None]:
    if server.command:
        yield _not_installed(who, server.command[0])
    for variable in server.env:
        yield _unset_problem(who, variable)
    yield _key_problem(who, server.token_env)


def is_missing(program: str) -> bool:
    """A relative path never counts as missing, because a task may still add that file to the repository."""
    is_relative_path = "/" in program and not program.startswith("/")
    return not is_relative_path and not shutil.which(program)


def _not_installed(who: str, program: str) -> UserError | None:
    # A program with a placeholder is not known until the tool is called.
    if "{" in program or not is_missing(program):
        return None
    return UserError(
        f"{who} needs `{program}`, which is not installed or not on PATH.",
        "Install it, or name another program in a spec of that name under specs/tools/.",
    )


def _unset_problem(who: str, variable: str) -> UserError | None:
    if os.environ.get(variable):
        return None
    return UserError(f"{who} needs the variable {variable}, which is not set.", "Set it, then try again.")
