"""Installed packages: the folders that outlive a job, and that every later check depends on."""

import os
import re
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

FOLDERS = ("node_modules", ".venv")
_STORES = (".pnpm", ".store", ".bun", ".bin")
"""Any other name that starts with a dot, at the top of a package folder, is a cache or a lock."""
_OF_INSTALLERS = re.compile(r"\.(husky|yarn|pnp\..*|pnpm-store|.*cache|tox|nox|bundle|eggs)|.*\.egg-info")


def is_package_file(path: str) -> bool:
    """Whether it belongs to an installed package, which a job has no ordinary reason to write."""
    names = path.split("/")
    for folder, name in pairwise(names):
        if folder in (*FOLDERS, "site-packages"):
            return name in _STORES or not name.startswith(".")
    return False


def is_built(path: str) -> bool:
    """Whether something that an installer left was made from the project's own source."""
    return not any(name in FOLDERS or _OF_INSTALLERS.fullmatch(name) for name in path.split("/"))


def node_folders(paths: Collection[str]) -> list[str]:
    manifests = (path for path in paths if path == "package.json" or path.endswith("/package.json"))
    return sorted(path.removesuffix("package.json") + "node_modules" for path in manifests)


def link_to_user(root: Path, paths: Collection[str], user_root: Path) -> str | None:
    """A package in the checkout's node_modules that is really the user's own source."""
    for folder in node_folders(paths):
        for package in (*(root / folder).glob("*"), *(root / folder).glob("@*/*")):
            real = Path(os.path.realpath(package))
            is_users = real.is_relative_to(user_root) and not real.is_relative_to(root)
            if is_users and "node_modules" not in real.parts:
                return str(package.relative_to(root))
    return None
