"""Translates our sandbox rules to the settings of Claude Code's own sandbox."""

import sys

from ....compiler.plan import Json
from ...context.job_context import JobContext
from ...sandbox.access import hidden_entry_by_entry
from ...sandbox.rules import rules_for
from .settings import lists_domains


def sandbox_settings(context: JobContext, secrets: list[str]) -> Json:
    """`secrets` names the variables that Claude Code has and its shell must not."""
    # A gate can use the network, listen on loopback and use local sockets, so the agent's tests can too.
    network: Json = {"allowLocalBinding": True, "allowAllUnixSockets": True}
    if not lists_domains():
        network["allowedDomains"] = ["*"]
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "filesystem": _filesystem(context),
        "network": network,
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in secrets]},
    }


def _filesystem(context: JobContext) -> Json:
    rules = rules_for(context)
    if "link" in rules.values():  # Claude Code's sandbox drops the links in a hidden folder.
        rules = hidden_entry_by_entry(rules, context.home.resolve(), *context.hidden)
    filesystem: Json = {}
    for key, access in (("denyRead", "none"), ("allowRead", "read"), ("allowWrite", "write")):
        filesystem[key] = [str(path) for path in rules if rules[path] == access]
    if sys.platform == "darwin":
        # There, a path in a hidden folder can be read only through `allowRead`, even if it can be written.
        filesystem["allowRead"] += filesystem["allowWrite"]
    return filesystem
