"""Tells a project's own files from installed packages, build output and caches."""

import fnmatch
import os
import posixpath
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path

from .ecosystem import Ecosystem
from .table import ECOSYSTEMS, gather
from .toolkit.user_files import entries_of

PACKAGE_FOLDERS = gather(lambda ecosystem: ecosystem.package_folders)
OUTPUT_FOLDERS = gather(lambda ecosystem: ecosystem.output_folders)
CACHE_FOLDERS = gather(lambda ecosystem: ecosystem.cache_folders)
COPIED_FOLDERS = tuple(ecosystem.copied_packages for ecosystem in ECOSYSTEMS if ecosystem.copied_packages)
"""The package folders of which a checkout may get a copy."""

_HOLD_PACKAGES = PACKAGE_FOLDERS + gather(lambda ecosystem: ecosystem.library_folders)
_PACKAGE_STORES = gather(lambda ecosystem: ecosystem.package_stores)
_INSTALLER_FILES = (*PACKAGE_FOLDERS, ".*cache", *gather(lambda ecosystem: ecosystem.installer_files))


def is_package_file(path: str) -> bool:
    """Whether the file belongs to an installed package, which a job has no ordinary reason to write."""
    for folder, name in pairwise(path.split("/")):
        if folder in _HOLD_PACKAGES:
            return name in _PACKAGE_STORES or not name.startswith(".")
    return False


def is_built(path: str) -> bool:
    """Whether something that an installer left was made from the project's own source."""
    names = path.split("/")
    return not any(fnmatch.filter(names, glob) for glob in _INSTALLER_FILES)


def folders_to_copy(paths: Collection[str]) -> list[str]:
    """Returns the package folders that the default setup does not install, so that the user's are copied."""
    folders: list[str] = []
    for ecosystem in ECOSYSTEMS:
        root_is_locked = _has_lock_file(ecosystem, "", paths)
        for folder in _package_folders(ecosystem, paths):
            project = posixpath.dirname(folder)
            # A package with a lock file of its own is no part of the root's workspace.
            if not root_is_locked or (project and _has_lock_file(ecosystem, project, paths)):
                folders.append(folder)
    return folders


def link_to_user(root: Path, paths: Collection[str], user_root: Path) -> str | None:
    """Returns a package that is installed in the checkout, but is really the user's own source."""
    for ecosystem in ECOSYSTEMS:
        for folder in _package_folders(ecosystem, paths):
            for package in packages_in(root / folder):
                real = Path(os.path.realpath(package))
                is_users = real.is_relative_to(user_root) and not real.is_relative_to(root)
                if is_users and ecosystem.copied_packages not in real.parts:
                    return str(package.relative_to(root))
    return None


def packages_in(folder: Path) -> Iterator[Path]:
    """Yields the entries of a package folder, and those of each `@scope` in it."""
    for entry in entries_of(folder):
        yield Path(entry)
        if entry.name.startswith("@"):
            yield from map(Path, entries_of(Path(entry)))


def _package_folders(ecosystem: Ecosystem, paths: Collection[str]) -> list[str]:
    if not ecosystem.copied_packages:
        return []
    name = ecosystem.manifest
    manifests = [path for path in paths if path == name or path.endswith(f"/{name}")]
    return sorted(path.removesuffix(name) + ecosystem.copied_packages for path in manifests)


def _has_lock_file(ecosystem: Ecosystem, folder: str, paths: Collection[str]) -> bool:
    return any(posixpath.join(folder, installer.lock_file) in paths for installer in ecosystem.installers)
