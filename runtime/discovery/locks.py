"""The lock files that the default setup does not install from: Cargo's, Go's, and those in subfolders."""

import shutil
from collections.abc import Callable, Collection, Iterator
from hashlib import sha256

from ..installers import beside_setup, program_of
from ..jobs import Lock
from .tree import is_own, is_product


def find(paths: Collection[str], read: Callable[[str], bytes]) -> Iterator[Lock]:
    for folder, installer in beside_setup(paths):
        path = folder + installer.files[0]
        if is_own(path) and is_product(path) and shutil.which(program_of(installer.relock)):
            yield Lock(path, digest(read(path)), installer.install, installer.relock)


def digest(content: bytes) -> str:
    """The same whatever git does to line endings."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()
