"""What the person who starts a run chooses: a flag beats a variable, which beats the team."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...compiler.diagnostics import BrokenSpecs
from ...compiler.errors import UserError
from ...compiler.plan import Autonomy, Json, Plan, Runtime
from ..model.settings import Settings, Workers
from ..processes.masking import declare, mask, masked

PROVIDER_ALIASES = {
    "codex-cli": "codex",
    "claude-code": "claude",
    "gemini-cli": "gemini",
    "opencode-cli": "opencode",
}


class RunOptions(Struct, frozen=True, kw_only=True):
    """The flags, as given."""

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
    from ...compiler.arguments import read_inputs, read_limits
    from ..executors import first_installed

    declare(plan)
    team = plan.team
    named = options.provider or environ.get("ORCHESTRATE_SUBAGENT_CLIENT") or team.executor
    timeout_ms = _count(environ, "ORCHESTRATE_SUBAGENT_TIMEOUT_MS")
    return Settings(
        task=mask(options.task or team.goal),
        inputs=masked(read_inputs(plan, options.inputs)),
        provider=_provider(plan, named) if named else first_installed(plan.executors),
        workers=options.workers or _count(environ, "ORCHESTRATE_SUBAGENT_CONCURRENCY") or team.workers,
        autonomy=options.autonomy or team.autonomy,
        limits=read_limits(team.limits, options.limits),
        agent_timeout=timeout_ms / 1000 if timeout_ms else Settings().agent_timeout,
        known_failures=options.known_failures,
        worklist=masked(options.worklist),
        runtime=options.runtime,
        attended=options.attended,
    )


def revise_settings(plan: Plan, settings: Settings, options: RunOptions) -> Settings:
    """A resumed run keeps its settings, but for the flags that are given again."""
    from ...compiler.arguments import read_limits

    declare(plan)
    return replace(
        settings,
        provider=_provider(plan, options.provider) if options.provider else settings.provider,
        workers=options.workers or settings.workers,
        autonomy=options.autonomy or settings.autonomy,
        limits=read_limits(settings.limits, options.limits),
        known_failures=options.known_failures or settings.known_failures,
        runtime=options.runtime or settings.runtime,
        attended=options.attended,
    )


def read_runtime_again(root: Path, runtime: Runtime | None, name: str) -> Runtime | None:
    """The server or the remote may have moved. What may leave this machine was settled at the start."""
    from ...compiler.api import compile_runtime

    given = compile_runtime(root, None, name)
    if (given and given.name) != (runtime and runtime.name):
        raise UserError(
            f"A resumed run keeps its runtime, which is `{runtime.name if runtime else 'local'}`.",
            "Leave out --dispatch.",
        )
    return given and runtime and replace(given, send=runtime.send)


def _provider(plan: Plan, name: str) -> str:
    known = name if name in plan.executors else PROVIDER_ALIASES.get(name, name)
    if faults := plan.broken_executors.get(name):
        raise BrokenSpecs(list(faults))
    if known not in plan.executors:
        hint = "".join(f"Did you mean {near!r}? " for near in get_close_matches(name, plan.executors, 1))
        raise UserError(
            f"There is no executor named {name!r}.",
            f"{hint}Choose from {', '.join(sorted(plan.executors))}, or write specs/executors/NAME.yaml.",
        )
    return known


def _count(environ: Mapping[str, str], name: str) -> int | None:
    text = environ.get(name, "").strip()
    if text and not (text.isdecimal() and int(text) > 0):
        raise UserError(f"{name} is {text!r}.", "Set it to a whole number above 0, or unset it.")
    return int(text) if text else None
