"""What readies a checkout, and when it has to run again."""

import hashlib
import os
import re
from collections.abc import Collection
from pathlib import Path

from ...compiler.plan import Command, Workspace
from ..ecosystems.installers import NODE, chosen
from ..ecosystems.packages import node_folders

MANIFEST = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|(requirements|constraints).*\.(txt|in)|.*-requirements\.txt|Pipfile"
    r"|(uv|poetry)\.toml|environment\.ya?ml|\.(python|node|ruby)-version|\.tool-versions|\.nvmrc"
    r"|package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.npmrc|\.yarnrc(\.yml)?"
    r"|Cargo\.toml|go\.(mod|sum|work)|Gemfile|.*\.gemspec|composer\.json|mix\.exs|pom\.xml|.*\.gradle(\.kts)?"
    r"|.*\.csproj|.*\.lockb?|.*\.patch|Makefile|[Jj]ustfile"
)


def default_setup(paths: Collection[str]) -> Command | None:
    """The install command of the lock files at the root: one for Python, one for Node."""
    return " && ".join(installer.install for installer in chosen(paths)) or None


def setup_of(workspace: Workspace, paths: Collection[str]) -> Command | None:
    return default_setup(paths) if workspace.setup is None else workspace.setup


def default_copies(workspace: Workspace, paths: Collection[str]) -> list[str]:
    """Where no setup installs Node's packages, checkouts get those that the user has installed."""
    if workspace.setup is not None:
        return []
    folders = node_folders(paths)
    if not _is_locked("", paths):
        return folders
    # A package with a lock file of its own is no part of the root's workspace.
    return [path for path in folders if "/" in path and _is_locked(path.removesuffix("node_modules"), paths)]


def _is_locked(folder: str, paths: Collection[str]) -> bool:
    return any(folder + installer.files[0] in paths for installer in NODE)


def fingerprint(command: Command, root: Path, paths: Collection[str]) -> str:
    """Of the manifests as they are on disk, and of any file that the command names."""
    words = re.split(r"[\s;&|<>()=\"']+", command if isinstance(command, str) else " ".join(command))
    named = {os.path.normpath(word) for word in words}
    digest = hashlib.sha256(repr(command).encode())
    for path in sorted(path for path in paths if path in named or steers_setup(path)):
        if (root / path).is_file() and os.access(root / path, os.R_OK):
            digest.update(os.fsencode(path) + hashlib.sha256((root / path).read_bytes()).digest())
    return digest.hexdigest()


def steers_setup(path: str) -> bool:
    return bool(MANIFEST.fullmatch(path.rpartition("/")[2])) or path.startswith("requirements/")
