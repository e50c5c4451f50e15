"""Finds a project's manifests, and the folders outside the repository that they declare as dependencies.

It reads the user's files and never a checkout's, so an agent cannot open a folder by naming it in a manifest.
"""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from ..ecosystems.packages import packages_in
from ..ecosystems.table import ECOSYSTEMS, gather
from ..ecosystems.toolkit.user_files import entries_of, is_file, text_of
from ..git.command import Git, split

_DECLARATIONS = gather(lambda ecosystem: ecosystem.path_dependencies.items())


@cache
def project_files(root: Path) -> tuple[Path, ...]:
    """Returns the manifests, lock files and env files at any depth, except in untracked folders."""
    globs = {".env*", "*.env", *dict(_DECLARATIONS)}
    for package_cache in gather(lambda ecosystem: ecosystem.caches):
        globs.update(package_cache.files or ())
    files: list[Path] = []
    for glob in sorted(globs):
        files += root.glob(glob)
    pathspecs = [f":(glob)**/{glob}" for glob in globs]
    try:
        listing = Git(root).attempt("ls-files", "-z", "--cached", "--others", "--directory", "--", *pathspecs)
    except FileNotFoundError:  # Other code tells the user that git or the repository is missing.
        return tuple(files)
    files += [root / path for path in split(listing.stdout) if not path.endswith("/")]
    return tuple(dict.fromkeys(files))


def declared(manifests: Iterable[Path], root: Path) -> list[Path]:
    """Returns what the manifests name outside the repository, and what that depends on in turn."""
    found: list[Path] = []
    seen: set[Path] = set()
    todo = list(manifests)
    while todo:
        for path in _named_by(todo.pop()):
            real = Path(os.path.realpath(path))
            if real.is_relative_to(root) or root.is_relative_to(real):
                continue
            found.append(path)
            if real not in seen:
                seen.add(real)
                todo += [Path(entry) for entry in entries_of(real) if _patterns_for(entry.name)]
                found += _from_parent_folders(real)
    return list(dict.fromkeys(found))


def _patterns_for(name: str) -> list[str]:
    found: list[str] = []
    for glob, patterns in _DECLARATIONS:
        if fnmatchcase(name, glob):
            found += patterns
    return found


def _named_by(manifest: Path) -> Iterator[Path]:
    text = text_of(manifest).replace("\0", "")
    for pattern in _patterns_for(manifest.name):
        for path in re.findall(pattern, text, re.MULTILINE):
            yield manifest.parent / os.path.expanduser(unquote(path))  # noqa: PTH111
    for ecosystem in ECOSYSTEMS:
        if ecosystem.copied_packages and manifest.name == ecosystem.manifest:
            # The user may have linked a package by hand, which no manifest records.
            yield from filter(os.path.islink, packages_in(manifest.with_name(ecosystem.copied_packages)))


def _from_parent_folders(dependency: Path) -> Iterator[Path]:
    """A member of a workspace takes settings and packages from the folders above it."""
    for ecosystem in ECOSYSTEMS:
        for name in ecosystem.from_parent_folders:
            if is_file(dependency / ecosystem.manifest):
                yield from (parent / name for parent in dependency.parents)
