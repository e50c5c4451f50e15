"""The lock files that the default setup does not install from: Cargo's, Go's, and those in subfolders."""

import shutil
from collections.abc import Callable, Collection
from hashlib import sha256

from ...model.jobs import LockFile
from ..installers import beside_setup, program_of
from .tree import is_own, is_product


def find(paths: Collection[str], read: Callable[[str], bytes]) -> tuple[LockFile, ...]:
    installers = {folder + installer.files[0]: installer for folder, installer in beside_setup(paths)}
    return tuple(
        LockFile(path, digest(read(path)), installer.install, installer.relock)
        for path, installer in installers.items()
        if is_own(path) and is_product(path) and shutil.which(program_of(installer.relock))
    )


def digest(content: bytes) -> str:
    """The same whatever git does to line endings."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()
