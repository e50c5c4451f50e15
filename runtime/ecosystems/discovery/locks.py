"""Finds the lock files that the default setup does not install from, such as those in subfolders."""

import shutil
from collections.abc import Callable, Collection
from hashlib import sha256

from ...model.jobs import LockFile
from ..installers import other_installers, program_of
from ..packages import PACKAGE_FOLDERS
from ..toolkit.tree import is_own, is_product


def find(paths: Collection[str], read: Callable[[str], bytes]) -> tuple[LockFile, ...]:
    locks: list[LockFile] = []
    for path, installer in other_installers(paths):
        if is_own(path, PACKAGE_FOLDERS) and is_product(path) and shutil.which(program_of(installer.relock)):
            locks.append(LockFile(path, digest(read(path)), installer.install, installer.relock))
    return tuple(locks)


def digest(content: bytes) -> str:
    """The digest stays the same whatever git does to line endings."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()
