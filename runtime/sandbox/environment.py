"""The variables that each sort of process gets."""

import json
import os
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from .. import sandbox
from ..context.job_context import JobContext
from ..ecosystems.python_imports import own_environment, redirect_variables
from ..model.jobs import Caller
from ..processes.masking import declare_names, looks_secret
from . import build_folders
from .search_paths import redirect_search_paths

_NEVER = frozenset(
    (
        "ORCHESTRATE_EXECUTE_LIVE",
        # What `git rev-parse --local-env-vars` lists: a git hook sets them to the user's repository.
        *("GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_CONFIG_COUNT"),
        *("GIT_CONFIG_PARAMETERS", "GIT_DIR", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE"),
        *("GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_REPLACE_REF_BASE"),
        *("GIT_SHALLOW_FILE", "GIT_WORK_TREE"),
    )
)
_LONGEST_VALUE = 120_000
"""Linux takes no variable over 128 KB."""


@cache
def inherited() -> Mapping[str, str]:
    """For the user's own programs."""
    return {name: value for name, value in os.environ.items() if name not in _NEVER}


@cache
def _without_secrets(passed: tuple[str, ...], keys: tuple[str, ...]) -> Mapping[str, str]:
    declare_names(*keys)  # A worker has no plan, and learns of them here.
    return {
        name: value
        for name, value in inherited().items()
        if not looks_secret(name, value) or any(fnmatchcase(name, pattern) for pattern in passed)
    }


def for_agent(context: JobContext, extra: Mapping[str, str]) -> dict[str, str]:
    return _at(context, inherited(), extra)


def first_on_path(*folders: Path, env: Mapping[str, str] = os.environ) -> dict[str, str]:
    return {"PATH": os.pathsep.join((*map(str, folders), env.get("PATH", os.defpath)))}


def for_sandbox(context: JobContext, extra: Mapping[str, str]) -> dict[str, str]:
    """For code that agents wrote. `ORCHESTRATE_RUN` is always set, so that it cannot approve anything."""
    ours = {"ORCHESTRATE_RUN": "check", **sandbox.variables(context)}
    if sandbox.is_on(context):
        # mise trusts a project's settings by their path, and its shims start nothing without that.
        trusted = (os.environ.get("MISE_TRUSTED_CONFIG_PATHS"), str(context.folder))
        ours["MISE_TRUSTED_CONFIG_PATHS"] = os.pathsep.join(filter(None, trusted))
    env = _at(
        context,
        _without_secrets(context.workspace.pass_env, context.workspace.key_variables),
        {**ours, **extra},
    )
    return env | redirect_search_paths(env, context)


def of_caller(caller: Caller, role: str = "") -> dict[str, str]:
    item = json.dumps(caller.item)
    return {
        "ORCHESTRATE_RUN": caller.run,
        "ORCHESTRATE_TASK": caller.task,
        "ORCHESTRATE_ROLE": role,
        "ORCHESTRATE_ATTEMPT": str(caller.attempt),
        "ORCHESTRATE_CYCLE": str(caller.cycle),
        "ORCHESTRATE_LENS": caller.lens,
        # A longer item would keep the process from starting. An agent has it in its brief all the same.
        **({"ORCHESTRATE_ITEM": item} if len(item) <= _LONGEST_VALUE else {}),
    }


def _at(context: JobContext, base: Mapping[str, str], extra: Mapping[str, str]) -> dict[str, str]:
    env = {
        **base,
        "TMPDIR": str(context.temp),
        **build_folders.variables(context.folder, context.user_root),
        **extra,
    }
    if programs := build_folders.program_folders(context.folder, context.user_root):
        env |= first_on_path(*programs, env=env)
    if environment := own_environment(context):
        env |= first_on_path(environment / "bin", env=env) | {"VIRTUAL_ENV": str(environment)}
    return env | redirect_variables(env, context)
