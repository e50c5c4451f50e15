"""Chooses the setup command of a checkout, and tells when a change to the manifests calls for it again."""

import fnmatch
import hashlib
import os
import re
from collections.abc import Collection
from pathlib import Path

from ...compiler.plan import Command, Workspace
from ...compiler.text.wording import command_line
from ..ecosystems.installers import default_installers
from ..ecosystems.packages import folders_to_copy
from ..ecosystems.table import gather

_SETUP_GLOBS = (
    *("*.lock", "*.patch", ".tool-versions"),
    *gather(lambda ecosystem: (ecosystem.manifest, *ecosystem.setup_files)),
    *(installer.lock_file for installer in gather(lambda ecosystem: ecosystem.installers)),
)
_SETUP_FILE = re.compile("|".join(map(fnmatch.translate, filter(None, _SETUP_GLOBS))))


def default_setup(paths: Collection[str]) -> Command | None:
    """Returns the command that installs from the lock files at the root."""
    return " && ".join(installer.install for installer in default_installers(paths)) or None


def setup_of(workspace: Workspace, paths: Collection[str]) -> Command | None:
    return default_setup(paths) if workspace.setup is None else workspace.setup


def default_copies(workspace: Workspace, paths: Collection[str]) -> list[str]:
    """Returns the user's package folders that a checkout copies, because no setup installs them."""
    return folders_to_copy(paths) if workspace.setup is None else []


def fingerprint(command: Command, root: Path, paths: Collection[str]) -> str:
    """Returns a digest of the command, the manifests as they are on disk, and the files that it names."""
    words = re.split(r"[\s;&|<>()=\"']+", command_line(command))
    named = {os.path.normpath(word) for word in words}
    digest = hashlib.sha256(repr(command).encode())
    for path in sorted(path for path in paths if path in named or affects_setup(path)):
        if (root / path).is_file() and os.access(root / path, os.R_OK):
            digest.update(os.fsencode(path) + hashlib.sha256((root / path).read_bytes()).digest())
    return digest.hexdigest()


def affects_setup(path: str) -> bool:
    return bool(_SETUP_FILE.match(path.rpartition("/")[2])) or path.startswith("requirements/")
