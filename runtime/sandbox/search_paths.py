"""Turns entries of PATH and its like from the user's files to the checkout."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from ..context.job_context import JobContext
from ..git.command import Git

_VARIABLES = ("PATH", "NODE_PATH", "RUBYLIB", "PERL5LIB")


def redirect_search_paths(env: Mapping[str, str], context: JobContext) -> dict[str, str]:
    return {
        name: os.pathsep.join(
            new for entry in env[name].split(os.pathsep) for new in _entries(entry, context)
        )
        for name in _VARIABLES
        if name in env
    }


def _entries(entry: str, context: JobContext) -> tuple[str, ...]:
    inner = None if entry.startswith(f"{context.folder}/") else _inside(entry, context.user_root)
    if inner is None:
        return (entry,)
    # Tools that the user has installed in an ignored folder are in no checkout.
    is_installed = "node_modules" not in inner.parts and _is_ignored(inner, context.user_root)
    return (str(context.folder / inner), entry) if is_installed else (str(context.folder / inner),)


@cache
def _inside(entry: str, root: Path) -> Path | None:
    """Its place in the repository. A Python environment is no part of that, wherever it lies."""
    real, root = Path(os.path.realpath(entry)), root.resolve()
    if not (entry.startswith("/") and real.is_relative_to(root)):
        return None
    is_environment = any(os.access(real.parent / sign, os.F_OK) for sign in ("pyvenv.cfg", "conda-meta"))
    return None if is_environment else real.relative_to(root)


@cache
def _is_ignored(inner: Path, root: Path) -> bool:
    return Git(root).attempt("check-ignore", "--quiet", "--", f"./{inner}/").returncode == 0
