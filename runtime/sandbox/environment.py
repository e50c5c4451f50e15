"""Builds the environment variables for each kind of process: the user's own, an agent, and sandboxed code."""

import json
import os
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from .. import sandbox
from ..context.job_context import JobContext
from ..ecosystems.packages import COPIED_FOLDERS
from ..ecosystems.table import ECOSYSTEMS, gather
from ..git.command import Git
from ..git.environments import is_environment
from ..model.jobs import Caller
from ..processes.masking import declare_names, looks_secret
from . import build_folders

_NEVER_INHERITED = frozenset(
    (
        "ORCHESTRATE_EXECUTE_LIVE",
        # What `git rev-parse --local-env-vars` lists: a git hook sets them to the user's repository.
        *("GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_CONFIG_COUNT"),
        *("GIT_CONFIG_PARAMETERS", "GIT_DIR", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE"),
        *("GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_REPLACE_REF_BASE"),
        *("GIT_SHALLOW_FILE", "GIT_WORK_TREE"),
    )
)
_MAX_VALUE_LENGTH = 120_000
"""Linux takes no variable over 128 KB."""
_SEARCH_PATHS = ("PATH", *gather(lambda ecosystem: ecosystem.redirected_variables))


@cache
def inherited() -> Mapping[str, str]:
    """Returns the variables for the user's own programs."""
    return {name: value for name, value in os.environ.items() if name not in _NEVER_INHERITED}


@cache
def _without_secrets(passed: tuple[str, ...], keys: tuple[str, ...]) -> Mapping[str, str]:
    declare_names(*keys)  # A worker has no plan, and learns the names of the keys here.
    return {
        name: value
        for name, value in inherited().items()
        if not looks_secret(name, value) or any(fnmatchcase(name, pattern) for pattern in passed)
    }


def for_agent(context: JobContext, extra: Mapping[str, str]) -> dict[str, str]:
    return _for_checkout(context, inherited(), extra)


def first_on_path(*folders: Path, env: Mapping[str, str] = os.environ) -> dict[str, str]:
    return {"PATH": os.pathsep.join((*map(str, folders), env.get("PATH", os.defpath)))}


def for_sandbox(context: JobContext, extra: Mapping[str, str]) -> dict[str, str]:
    """`ORCHESTRATE_RUN` is always set, so that code which agents wrote cannot approve anything."""
    ours = {"ORCHESTRATE_RUN": "check", **sandbox.variables(context)}
    if sandbox.is_on(context):
        # mise trusts a project's settings by their path, and its shims start nothing without that.
        trusted = (os.environ.get("MISE_TRUSTED_CONFIG_PATHS"), str(context.folder))
        ours["MISE_TRUSTED_CONFIG_PATHS"] = os.pathsep.join(filter(None, trusted))
    base = _without_secrets(context.workspace.pass_env, context.workspace.key_variables)
    env = _for_checkout(context, base, {**ours, **extra})
    for name in _SEARCH_PATHS:
        if name in env:
            env[name] = _redirect_search_path(env[name], context)
    return env


def of_caller(caller: Caller, role: str = "") -> dict[str, str]:
    """Returns the variables that tell a process which run, task and attempt it works for."""
    env = {
        "ORCHESTRATE_RUN": caller.run,
        "ORCHESTRATE_TASK": caller.task,
        "ORCHESTRATE_ROLE": role,
        "ORCHESTRATE_ATTEMPT": str(caller.attempt),
        "ORCHESTRATE_CYCLE": str(caller.cycle),
        "ORCHESTRATE_LENS": caller.lens,
    }
    item = json.dumps(caller.item)
    # A longer item would keep the process from starting. An agent still has it in its brief.
    if len(item) <= _MAX_VALUE_LENGTH:
        env["ORCHESTRATE_ITEM"] = item
    return env


def _for_checkout(context: JobContext, base: Mapping[str, str], extra: Mapping[str, str]) -> dict[str, str]:
    env = {
        **base,
        "TMPDIR": str(context.temp),
        **build_folders.variables(context.folder, context.user_root),
        **extra,
    }
    if programs := build_folders.program_folders(context.folder, context.user_root):
        env |= first_on_path(*programs, env=env)
    for ecosystem in ECOSYSTEMS:
        if ecosystem.job_variables:
            env |= ecosystem.job_variables(env, context)
    return env


def _redirect_search_path(value: str, context: JobContext) -> str:
    """Moves the entries that lie in the user's repository to the same place in the checkout."""
    entries: list[str] = []
    for entry in value.split(os.pathsep):
        is_in_checkout = entry.startswith(f"{context.folder}/")
        place = None if is_in_checkout else _place_in_repository(entry, context.user_root)
        if place is None:
            entries.append(entry)
            continue
        entries.append(str(context.folder / place))
        # Tools that the user has installed in an ignored folder are in no checkout, so that entry stays too.
        if set(place.parts).isdisjoint(COPIED_FOLDERS) and _is_ignored(place, context.user_root):
            entries.append(entry)
    return os.pathsep.join(entries)


@cache
def _place_in_repository(entry: str, root: Path) -> Path | None:
    """A virtual environment is no part of the repository, wherever it lies."""
    real = Path(os.path.realpath(entry))
    root = root.resolve()
    if entry.startswith("/") and real.is_relative_to(root) and not is_environment(real.parent):
        return real.relative_to(root)
    return None


@cache
def _is_ignored(folder: Path, root: Path) -> bool:
    return Git(root).attempt("check-ignore", "--quiet", "--", f"./{folder}/").returncode == 0
