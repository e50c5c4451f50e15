"""What a job gets in place of the user's caches and settings, and the variables that lead tools there."""

import asyncio
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...compiler.text.wording import command_line
from ..context.job_context import JobContext
from ..ecosystems.ecosystem import Cache
from ..ecosystems.toolkit.user_files import entries_of
from . import caches, tool_settings
from .access import access_to
from .caches import CACHES
from .rules import standing_rules

_FOUND_BY_VARIABLE = frozenset(entry.name for entry in CACHES if entry.defaults)
"""The tools of these caches do not look in XDG_CACHE_HOME."""


async def prepare(context: JobContext, command: str = "") -> None:
    """Fills the caches that a job is about to need. Each is filled once."""
    run_caches = lasting_cache(context)
    text = f"{command} {command_line(context.workspace.setup or '')}"
    if wanted := caches.to_fill(run_caches, _private_caches(context), context.user_root, text):
        await asyncio.to_thread(caches.fill, run_caches, wanted, context.user_root)


def lasting_cache(context: JobContext) -> Path:
    """Returns the folder of the run's caches. Setup serves many jobs, so this is its XDG_CACHE_HOME."""
    return _create_once(context.cache or context.temp / "packages")


def variables(context: JobContext) -> dict[str, str]:
    run_caches = lasting_cache(context)
    rules = standing_rules(context)
    with_logins = tool_settings.with_logins(context.user_root)
    hidden = tuple(path for path in with_logins if access_to(path.resolve(), rules) == "none")
    env = caches.variables(run_caches, _private_caches(context))
    env |= _settings_variables(run_caches, context.user_root, hidden)
    return env | {"XDG_CACHE_HOME": str(_cache_of_job(run_caches, context.temp))}


@cache
def _create_once(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _private_caches(context: JobContext) -> tuple[Cache, ...]:
    """Returns all caches but those that the team lists as writable, which stay the user's."""
    if not context.workspace.writable:
        return CACHES
    rules = standing_rules(context)
    private: list[Cache] = []
    for entry in CACHES:
        source = caches.source_of(entry)
        if source is None or access_to(source, rules) != "write":
            private.append(entry)
    return tuple(private)


@cache
def _settings_variables(run_caches: Path, user_root: Path, hidden: tuple[Path, ...]) -> dict[str, str]:
    env: dict[str, str] = {}
    for variable, text in tool_settings.replacements(user_root, hidden).items():
        copy = run_caches / variable.lower()
        copy.unlink(missing_ok=True)  # A job could have left a link here.
        copy.write_bytes(os.fsencode(text))
        env[variable] = str(copy)
        if variable.lower() in os.environ:
            env[variable.lower()] = str(copy)
    return env


def _cache_of_job(run_caches: Path, temp: Path) -> Path:
    """A job finds the package caches and what setup cached. Anything else that it caches ends with it."""
    entries = [entry for entry in entries_of(run_caches) if entry.name not in _FOUND_BY_VARIABLE]
    folder = temp / "cache"
    if not entries or folder.is_symlink():
        return temp  # If the folder stays empty, the next job can use it again.
    for entry in entries:
        with suppress(OSError):  # An earlier command of the job has made the link.
            folder.mkdir(exist_ok=True)
            (folder / entry.name).symlink_to(entry.path)
    return folder
