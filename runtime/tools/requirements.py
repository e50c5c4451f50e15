"""What preflight asks of a tool set. The preview asks too, so no set's own module is imported here."""

import os
import shutil
from collections.abc import Iterator

from ...compiler import extras
from ...compiler.errors import UserError
from ...compiler.plan import McpServer, ToolSet
from ..processes.masking import looks_secret
from . import MODULE_OF, MODULES
from .search_providers import PROVIDERS

_USUAL_KEYS = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FEDERATION_RULE_ID"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}
"""Of any other provider, only a request shows that its key is missing."""


def problem(tool_set: ToolSet) -> UserError | None:
    """What the set lacks on this machine: an extra, a key or a program."""
    return next(filter(None, _problems(tool_set, f"The tool set `{tool_set.name}`")), None)


def model_key_problem(who: str, model: str, api_base: str | None, variable: str | None) -> UserError | None:
    usual = () if variable or api_base else _USUAL_KEYS.get(model.partition("/")[0], ())
    if usual and not any(map(os.environ.get, usual)):
        return _unset(who, usual[0])
    return _key_problem(who, variable)


def _key_problem(who: str, variable: str | None) -> UserError | None:
    """A key has to be there, under a name that keeps it masked and away from the code that agents write."""
    if variable and not looks_secret(variable, ""):
        return UserError(
            f"{who} takes its key from {variable}, a name that is not hidden from commands and logs.",
            f"Keep the key in a variable whose name ends in _KEY or _TOKEN, such as {variable}_KEY.",
        )
    return _unset(who, variable) if variable else None


def _problems(tool_set: ToolSet, who: str) -> Iterator[UserError | None]:
    for module in (MODULES[MODULE_OF[tool]] for tool in tool_set.built_in):
        yield from (missing_extra(who, module.extra, name) for name in module.imports)
    for command in tool_set.commands.values():
        yield None if isinstance(command.run, str) else _not_installed(who, command.run[0])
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
    return error and UserError(f"{who} needs the `{extra}` extra, which is not installed.", error.remedy)


def _server_problems(who: str, server: McpServer) -> Iterator[UserError | None]:
    yield _not_installed(who, server.command[0]) if server.command else None
    yield from (_unset(who, variable) for variable in server.env)
    yield _key_problem(who, server.token_env)


def is_missing(program: str) -> bool:
    """A relative path names a file of the repository, which may be yet to come."""
    return not (("/" in program and not program.startswith("/")) or shutil.which(program))


def _not_installed(who: str, program: str) -> UserError | None:
    if "{" in program or not is_missing(program):
        return None
    return UserError(
        f"{who} needs `{program}`, which is not installed or not on PATH.",
        "Install it, or name another program in a spec of that name under specs/tools/.",
    )


def _unset(who: str, variable: str) -> UserError | None:
    if os.environ.get(variable):
        return None
    return UserError(f"{who} needs the variable {variable}, which is not set.", "Set it, then try again.")
