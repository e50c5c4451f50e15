"""Linux, first choice: a read-only view of the machine, and a process table that ends with the job."""

import shutil
from functools import cache
from pathlib import Path

from ..processes.probe import probe
from .access import Rules, access_to
from .caches import cache_home
from .home_folder import entries_of

NAME = "bubblewrap"
_BASE = "--ro-bind / / --dev /dev --proc /proc --unshare-pid --die-with-parent --cap-drop ALL"
_MOST_MOUNTS = 100
"""Each one slows the start of every command."""


@cache
def _program() -> str:
    """Found once, so that no job's own PATH can put another in its place."""
    return shutil.which("bwrap") or ""


def works() -> bool:
    return bool(_program()) and probe([*prefix({}), "/bin/sh", "-c", ":"]) is not None


def prefix(rules: Rules) -> list[str]:
    mounts: list[str] = []
    sealed: list[str] = []
    mounted: Rules = {}
    for path, access in rules.items():
        if access == "link":
            # Outside a hidden folder, the user's own link is still there.
            if access_to(path, mounted) == "none" and path.is_symlink():
                mounts += ["--symlink", str(path.readlink()), str(path)]
            continue
        mounted[path] = access
        if access == "read" and path == _cache_home():
            mounts += _throwaway(path)
        elif access != "none":
            mounts += ["--bind-try" if access == "write" else "--ro-bind-try", str(path), str(path)]
        elif path.is_dir():
            mounts += ["--tmpfs", str(path)]
            sealed += ["--remount-ro", str(path)]
        elif path.exists():
            mounts += ["--ro-bind", "/dev/null", str(path)]
    return [_program(), *_BASE.split(), *mounts, *sealed, "--"]


@cache
def _cache_home() -> Path:
    return cache_home().resolve()


def _throwaway(folder: Path) -> list[str]:
    """For tools that ignore XDG_CACHE_HOME: what is there stays, and what they add ends with the command."""
    entries = entries_of(folder)
    if len(entries) > _MOST_MOUNTS:
        return ["--ro-bind-try", str(folder), str(folder)]
    mounts = ["--tmpfs", str(folder)]
    for entry in entries:
        # To bind a link would open what it leads to, which may be hidden.
        if entry.is_symlink():
            mounts += ["--symlink", str(Path(entry).readlink()), entry.path]
        else:
            mounts += ["--ro-bind-try", entry.path, entry.path]
    return mounts
