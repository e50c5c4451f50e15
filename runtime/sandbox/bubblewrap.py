"""The preferred sandbox on Linux: a read-only view of the machine, and processes that end with the job."""

import shutil
from functools import cache
from pathlib import Path

from ..ecosystems.toolkit.user_files import entries_of
from ..processes.probe import probe
from .access import Rules, access_to
from .caches import cache_home

NAME = "bubblewrap"
_BASE = "--ro-bind / / --dev /dev --proc /proc --unshare-pid --die-with-parent --cap-drop ALL"
_MAX_MOUNTS = 100
"""Each mount slows the start of every command."""


@cache
def _program() -> str:
    """The program is looked up once, so that no job's own PATH can put another in its place."""
    return shutil.which("bwrap") or ""


def works() -> bool:
    return bool(_program()) and probe([*prefix({}), "/bin/sh", "-c", ":"]) is not None


def prefix(rules: Rules) -> list[str]:
    mounts: list[str] = []
    remounts: list[str] = []
    mounted: Rules = {}
    for path, access in rules.items():
        if access == "link":
            # Outside a hidden folder, the user's own link is still there.
            if access_to(path, mounted) == "none" and path.is_symlink():
                mounts += ["--symlink", str(path.readlink()), str(path)]
            continue
        mounted[path] = access
        if access == "read" and path == _cache_home():
            mounts += _scratch_layer(path)
        elif access != "none":
            mounts += ["--bind-try" if access == "write" else "--ro-bind-try", str(path), str(path)]
        elif path.is_dir():
            # An empty folder hides it. That becomes read-only last, after the open paths are mounted in it.
            mounts += ["--tmpfs", str(path)]
            remounts += ["--remount-ro", str(path)]
        elif path.exists():
            mounts += ["--ro-bind", "/dev/null", str(path)]
    if _lacks_cache_home(mounted):
        mounts += ["--tmpfs", str(_cache_home())]
    return [_program(), *_BASE.split(), *mounts, *remounts, "--"]


@cache
def _cache_home() -> Path:
    return cache_home().resolve()


def _lacks_cache_home(mounted: Rules) -> bool:
    """Whether the user has no cache folder, and it would lie in a hidden folder, where we can make one."""
    folder = _cache_home()
    return folder not in mounted and mounted.get(folder.parent) == "none" and not folder.exists()


def _scratch_layer(folder: Path) -> list[str]:
    """Lets a tool that ignores XDG_CACHE_HOME add to the folder. What it adds ends with the command."""
    entries = entries_of(folder)
    if len(entries) > _MAX_MOUNTS:
        return ["--ro-bind-try", str(folder), str(folder)]
    mounts = ["--tmpfs", str(folder)]
    for entry in entries:
        # Binding a link would open what it leads to, which may be hidden.
        if entry.is_symlink():
            mounts += ["--symlink", str(Path(entry).readlink()), entry.path]
        else:
            mounts += ["--ro-bind-try", entry.path, entry.path]
    return mounts
