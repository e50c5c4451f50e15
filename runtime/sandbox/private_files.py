"""What a job gets in place of the user's caches and settings, and the variables that lead tools there."""

import asyncio
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...compiler.wording import command_line
from ..context.job_context import JobContext
from . import caches, tool_settings
from .access import access_to
from .cache_table import CACHES, Cache
from .home_folder import entries_of
from .rules import settings_with_logins, standing_rules

_FOUND_BY_VARIABLE = frozenset(entry.name for entry in CACHES if entry.defaults)


async def prepare(context: JobContext, command: str = "") -> None:
    """Fills the caches that a job is about to need. Each is filled once."""
    own = lasting_cache(context)
    text = f"{command} {command_line(context.workspace.setup or '')}"
    if wanted := caches.wanted(own, _private_caches(context), context.user_root, text):
        await asyncio.to_thread(caches.fill, own, wanted, context.user_root)


def lasting_cache(context: JobContext) -> Path:
    """The folder of the package caches. It is also setup's XDG_CACHE_HOME, since setup serves many jobs."""
    return _made(context.cache or context.temp / "packages")


def variables(context: JobContext) -> dict[str, str]:
    own = lasting_cache(context)
    rules = standing_rules(context)
    hidden = tuple(path for path in settings_with_logins() if access_to(path.resolve(), rules) == "none")
    env = _cache_variables(own, _private_caches(context)) | _settings_variables(own, hidden)
    if caches.is_filled(own, "pnpm-home"):
        env |= caches.pnpm_variables(own)
    return env | {"XDG_CACHE_HOME": str(_cache_of_job(own, context.temp))}


@cache
def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


_cache_variables = cache(caches.variables)


def _private_caches(context: JobContext) -> tuple[Cache, ...]:
    """All but those that the team lists as writable, which stay the user's."""
    if not context.workspace.writable:
        return CACHES
    rules = standing_rules(context)
    sources = {entry: caches.source_of(entry) for entry in CACHES}
    shared = [entry for entry, source in sources.items() if source and access_to(source, rules) == "write"]
    return tuple(entry for entry in CACHES if entry not in shared)


@cache
def _settings_variables(own: Path, hidden: tuple[Path, ...]) -> dict[str, str]:
    env: dict[str, str] = {}
    for variable, text in tool_settings.replacements(set(hidden)).items():
        copy = own / variable.lower()
        copy.unlink(missing_ok=True)  # A job could have left a link here.
        copy.write_bytes(os.fsencode(text))
        env[variable] = str(copy)
        if variable.lower() in os.environ:
            env[variable.lower()] = str(copy)
    return env


def _cache_of_job(own: Path, temp: Path) -> Path:
    """A job finds the package caches and what setup cached. Anything else that it caches ends with it."""
    entries = [entry for entry in entries_of(own) if entry.name not in _FOUND_BY_VARIABLE]
    folder = temp / "cache"
    if not entries or folder.is_symlink():
        return temp  # While it stays empty, the next job can use it again.
    for entry in entries:
        with suppress(OSError):  # An earlier command of the job has made the link.
            folder.mkdir(exist_ok=True)
            (folder / entry.name).symlink_to(entry.path)
    return folder
