"""Decides which of the user's secret variables an agent CLI gets.

A CLI gets what a gate gets, plus the secrets that it needs to reach its own provider. Where the CLI can
withhold variables from its shell, the adapter asks it to withhold those too.
"""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from ..context.agent_call import AgentCall
from ..processes.masking import declare_names, looks_secret
from ..sandbox.environment import inherited

BEDROCK = ("AWS_*",)
VERTEX = ("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_API_KEY", "CLOUDSDK_AUTH_*")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
"""A proxy's address may hold a login, and the CLI cannot reach its provider without it."""
_REFERENCE = re.compile(r"(?:\{env:|\$\{?)([A-Za-z_]\w*)")


def cli_environment(call: AgentCall, own: Iterable[str]) -> dict[str, str]:
    """Returns `call.env` without the secrets that are not the CLI's. `own` has names or patterns."""
    server_tokens = [server.token_env for server in call.servers.values() if server.token_env]
    needed = (*own, *server_tokens, *_PROXIES)
    withheld = {name for name in withheld_from_gates(call, call.env) if not _matches(name, needed)}
    return {name: value for name, value in call.env.items() if name not in withheld}


def withheld_from_gates(call: AgentCall, env: Mapping[str, str]) -> list[str]:
    """Returns the names of the user's secrets in `env`, except those in `pass_env` or the stage's `env`."""
    workspace = call.context.workspace
    declare_names(*workspace.key_variables)
    names: list[str] = []
    for name, value in env.items():
        is_the_users = inherited().get(name) == value and name not in call.job.env
        if is_the_users and looks_secret(name, value) and not _matches(name, workspace.pass_env):
            names.append(name)
    return names


def variables_named_in(settings: str) -> list[str]:
    """Returns the variables that a CLI's settings refer to, as `{env:NAME}`, `${NAME}` or `$NAME`."""
    return _REFERENCE.findall(settings)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
