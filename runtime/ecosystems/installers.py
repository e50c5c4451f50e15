"""Tells which package manager a folder uses, and which manifests a lock file is made from."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from .ecosystem import Installer
from .table import ECOSYSTEMS

_BY_MANIFEST = {ecosystem.manifest: ecosystem for ecosystem in ECOSYSTEMS if ecosystem.installers}


def _lock_files_by_manifest() -> dict[str, set[str]]:
    lock_files: dict[str, set[str]] = {}
    for manifest, ecosystem in _BY_MANIFEST.items():
        for installer in ecosystem.installers:
            for name in (manifest, *installer.other_manifests):
                lock_files.setdefault(name, set()).add(installer.lock_file)
    return lock_files


_LOCK_FILES = _lock_files_by_manifest()


def default_installers(paths: Collection[str]) -> list[Installer]:
    """Returns the installers of the default setup: at most one for each language, at the root."""
    installers: list[Installer] = []
    for manifest in _BY_MANIFEST:
        installer = _installer_for(manifest, paths)
        if manifest in paths and installer and installer.install:
            installers.append(installer)
    return installers


def other_installers(paths: Collection[str]) -> Iterator[tuple[str, Installer]]:
    """Yields each installer that the default setup does not run, after the path of its lock file."""
    names = tuple(_BY_MANIFEST)
    for manifest in sorted(path for path in paths if path.endswith(names)):
        folder, _ = _split(manifest)
        installer = _installer_for(manifest, paths)
        if installer and (folder or not installer.install):
            yield folder + installer.lock_file, installer


def program_of(relock: str) -> str:
    return relock.partition(" ")[0]


def is_manifest(path: str, of: str | None = None) -> bool:
    """Whether the lock file `of` is made from this file. Without `of`, whether any lock file can be."""
    _, name = _split(path)
    lock_files = _LOCK_FILES.get(name, ())
    if of is None:
        return bool(lock_files)
    lock_folder, lock_name = _split(of)
    return lock_name in lock_files and path.startswith(lock_folder)


def locked_part(manifest: str, content: bytes) -> object:
    """Returns the part of a manifest that its lock file depends on, so not scripts or tool settings."""
    import tomllib  # It is slow to load, and few commands need it.

    ecosystem = _BY_MANIFEST.get(_split(manifest)[1])
    if not (ecosystem and ecosystem.locked_keys):
        return content
    try:
        document = json.loads(content) if manifest.endswith(".json") else tomllib.loads(content.decode())
    except (ValueError, RecursionError):
        return content
    return [_look_up(document, key) for key in ecosystem.locked_keys]


def _installer_for(manifest: str, paths: Collection[str]) -> Installer | None:
    folder, name = _split(manifest)
    if name not in _BY_MANIFEST:
        return None
    for installer in _BY_MANIFEST[name].installers:
        has_files = all(folder + file in paths for file in (installer.lock_file, *installer.requires))
        if has_files and not any(folder + file in paths for file in installer.unless):
            return installer
    return None


def _split(path: str) -> tuple[str, str]:
    """Returns the folder, which is empty or ends in a slash, and the name."""
    folder, slash, name = path.rpartition("/")
    return folder + slash, name


def _look_up(value: Any, dotted_key: str) -> object:
    for key in dotted_key.split("."):
        if not hasattr(value, "get"):
            return None
        value = value.get(key)
    return value
