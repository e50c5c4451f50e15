"""Turns a run's flags into its settings. A flag overrides a variable, which overrides the team's spec.

Imports inside functions keep the commands that only need `RunOptions` quick to start.
"""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...compiler.capabilities import PROVIDER_ALIASES
from ...compiler.diagnostics import BrokenSpecs
from ...compiler.errors import UserError
from ...compiler.plan import Autonomy, Json, Plan, Runtime
from ..model.settings import Settings, Workers
from ..processes.masking import declare, mask, masked

_COMMAND_TIMEOUT = 600


class RunOptions(Struct, frozen=True, kw_only=True):
    """The flags, as the user gave them."""

    task: str | None = None
    inputs: Sequence[str] = ()
    provider: str | None = None
    workers: Workers | None = None
    autonomy: Autonomy | None = None
    limits: Sequence[str] = ()
    known_failures: bool = False
    worklist: Json | None = None
    attended: bool = False
    runtime: Runtime | None = None


def resolve_settings(plan: Plan, options: RunOptions, environ: Mapping[str, str]) -> Settings:
    from ...compiler.api.arguments import read_inputs, read_limits
    from ..executors import first_installed

    declare(plan)
    team = plan.team
    provider = options.provider or environ.get("ORCHESTRATE_SUBAGENT_CLIENT") or team.executor
    timeout_ms = _positive_integer(environ, "ORCHESTRATE_SUBAGENT_TIMEOUT_MS")
    return Settings(
        task=mask(options.task or team.goal),
        inputs=masked(read_inputs(plan, options.inputs)),
        provider=_executor_name(plan, provider) if provider else first_installed(plan.executors),
        workers=options.workers
        or _positive_integer(environ, "ORCHESTRATE_SUBAGENT_CONCURRENCY")
        or team.workers,
        autonomy=options.autonomy or team.autonomy,
        limits=read_limits(team.limits, options.limits),
        agent_timeout=timeout_ms / 1000 if timeout_ms else Settings().agent_timeout,
        command_timeout=None if timeout_ms else _COMMAND_TIMEOUT,
        known_failures=options.known_failures,
        worklist=masked(options.worklist),
        runtime=options.runtime,
        attended=options.attended,
    )


def revise_settings(plan: Plan, settings: Settings, options: RunOptions) -> Settings:
    """A resumed run keeps its settings, except for the flags that are given again."""
    from ...compiler.api.arguments import read_limits

    declare(plan)
    return replace(
        settings,
        provider=_executor_name(plan, options.provider) if options.provider else settings.provider,
        workers=options.workers or settings.workers,
        autonomy=options.autonomy or settings.autonomy,
        limits=read_limits(settings.limits, options.limits),
        known_failures=options.known_failures or settings.known_failures,
        runtime=options.runtime or settings.runtime,
        attended=options.attended,
    )


def read_runtime_again(root: Path, runtime: Runtime | None, name: str) -> Runtime | None:
    """Takes the current server and remote from the spec, but keeps the run's `send` setting."""
    from ...compiler.api import compile_runtime

    given = compile_runtime(root, None, name)
    given_name = given.name if given else None
    stored_name = runtime.name if runtime else None
    if given_name != stored_name:
        raise UserError(
            f"A resumed run keeps its runtime, which is `{stored_name or 'local'}`.",
            "Leave out --dispatch.",
        )
    if not (given and runtime):
        return None
    return replace(given, send=runtime.send)


def _executor_name(plan: Plan, name: str) -> str:
    known = name if name in plan.executors else PROVIDER_ALIASES.get(name, name)
    if diagnostics := plan.broken_executors.get(name):
        raise BrokenSpecs(list(diagnostics))
    if known not in plan.executors:
        similar = get_close_matches(name, plan.executors, 1)
        hint = f"Did you mean {similar[0]!r}? " if similar else ""
        raise UserError(
            f"There is no executor named {name!r}.",
            f"{hint}Choose from {', '.join(sorted(plan.executors))}, or write specs/executors/NAME.yaml.",
        )
    return known


def _positive_integer(environ: Mapping[str, str], name: str) -> int | None:
    text = environ.get(name, "").strip()
    if not text:
        return None
    if not (text.isdecimal() and int(text) > 0):
        raise UserError(f"{name} is {text!r}.", "Set it to a whole number above 0, or unset it.")
    return int(text)
