"""Finds out which source files setup used, so that it runs again when they change, and not otherwise.

A command does not say what it reads, but the file system does. The access time of each tracked file and
folder is set to zero before setup, and those that have another one afterwards were read or listed.
"""

import hashlib
import os
import posixpath
import re
import stat
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from msgspec import Struct

from ..ecosystems.packages import is_package_file
from ..git.trees import TreeEntry
from . import disk
from .setup import affects_setup

_HEAD = ".git/HEAD"
"""Every git command reads this file, so its access time shows whether setup ran git."""
_METADATA = re.compile(r"\.|readme|licen[cs]e|copying|notice|authors|changelog|manifest", re.IGNORECASE)
"""The start of the names of files at the root that an installer reads to describe the project."""


class SetupInputs(Struct, frozen=True):
    tree: Mapping[str, TreeEntry]
    """The tracked files that setup ran on."""
    files: Collection[str]
    """The files whose content setup depends on."""
    listed: Collection[str] = ()
    """The folders in which a new or missing name could change what setup makes."""
    present: Collection[str] = ()
    """The files and folders that setup may have looked for, which leaves no trace."""
    everything: bool = False
    """Any change to the tree could matter."""

    def differ_in(self, tree: Mapping[str, TreeEntry]) -> bool:
        if tree == self.tree:
            return False
        if self.everything or any(tree.get(path) != self.tree[path] for path in self.files):
            return True
        before = {*self.tree, *disk.folders_of(self.tree)}
        now = {*tree, *disk.folders_of(tree)}
        return any(path in self.present or posixpath.dirname(path) in self.listed for path in before ^ now)


def watch(root: Path, tracked: Collection[str]) -> None:
    """Sets the access times to zero. Call this just before setup."""
    for path, status in disk.statuses(root, (*tracked, _HEAD)).items():
        os.utime(root / path, ns=(0, status.st_mtime_ns))


def accessed(root: Path, tracked: Collection[str]) -> set[str] | None:
    """Returns what was read or listed since `watch`, or None if the file system keeps no access times."""
    found = {path for path, status in disk.statuses(root, (*tracked, _HEAD)).items() if status.st_atime_ns}
    probe = root.with_suffix(".probe")
    probe.write_bytes(b"probe")
    os.utime(probe, ns=(0, probe.stat().st_mtime_ns))
    probe.read_bytes()
    return found if probe.stat().st_atime_ns else None


def copied(root: Path, tracked: Collection[str], made: Mapping[str, int]) -> set[str]:
    """Returns the tracked files of which setup made a copy. `made` has the size of each file that it made.

    A hard link or a copy-on-write clone reads nothing, so it leaves no access time.
    """
    by_size: defaultdict[int, list[str]] = defaultdict(list)
    by_name: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    for path, size in made.items():
        if is_package_file(path):  # There are too many to compare them by size alone.
            by_name[posixpath.basename(path), size].append(path)
        elif size:
            by_size[size].append(path)

    @cache
    def digest(path: str) -> bytes | None:
        try:
            with (root / path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
        except OSError:
            return None

    @cache
    def digests(size: int) -> set[bytes | None]:
        return set(map(digest, by_size[size]))

    found: set[str] = set()
    for path, status in disk.statuses(root, tracked).items():
        size = status.st_size
        same_name = by_name.get((posixpath.basename(path), size), [])
        if not (stat.S_ISREG(status.st_mode) and size and (same_name or size in by_size)):
            continue
        if digest(path) in digests(size) or digest(path) in map(digest, same_name):
            found.add(path)
    return found


def inputs(
    tree: Mapping[str, TreeEntry], used: set[str] | None, *, builds: bool, is_custom: bool
) -> SetupInputs:
    """`builds` says that setup made more than packages, and `is_custom` that it is not the default one."""
    if used is None:
        return SetupInputs(tree, (), everything=builds or is_custom)
    files = used & tree.keys()
    if builds:
        return SetupInputs(tree, files, listed=used - files, present=tree, everything=_HEAD in used)
    # Installers list folders in search of manifests. Only a folder whose sources were read as well,
    # as by `pip install .`, can have been copied into a package.
    sources = [path for path in files if not (affects_setup(path) or _METADATA.match(path))]
    folders = disk.folders_of(sources) | set(map(posixpath.dirname, sources))
    present = disk.folders_of(tree) if is_custom else ()
    return SetupInputs(tree, files, listed=used & folders, present=present)
