"""Finds the folders outside the repository that the project declares as dependencies.

It reads the user's files and never a checkout's, so an agent cannot open a folder by naming it in a manifest.
"""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from .home_folder import entries_of, expand_all, is_file, text_of

_PATH_KEY = r"""\bpath\s*(?:=>|=|:)\s*["']([^"']+)"""
_FILE_URL = r"""file://(/[^"'\s#;]+)"""
_DECLARATIONS = {
    "package.json": (r'"(?:file|link|portal):(?://)?([^"]+)"', r':\s*"((?:\.\./|~/)[^"\s]*)"'),
    "pnpm-workspace.yaml": (r"""(?:file|link):([^"'\s]+)""",),
    "pyproject.toml": (_PATH_KEY, _FILE_URL),
    "Pipfile": (_PATH_KEY, _FILE_URL),
    "*requirements*.txt": (r"^(?:-[efrc]|--editable|--find-links)?[ =]*([./~][^\s\[#;]+)", _FILE_URL),
    "Cargo.toml": (_PATH_KEY,),
    "go.mod": (r'=>\s*"?([./][^\s"]+)',),
    "go.work": (r'(?:=>|^use|^)\s*"?((?:\.|/\w)[^\s"]*)',),
    "Gemfile": (_PATH_KEY,),
    "composer.json": (r'"url"\s*:\s*"([./~][^"]+)"',),
    "pom.xml": (r"<systemPath>([^<]+)<",),
}
"""For each manifest, the patterns whose group is the path of a dependency."""
MANIFESTS = tuple(_DECLARATIONS)
_SITE_PACKAGES = (
    "lib/python*/site-packages",
    "versions/*/lib/python*/site-packages",
    "installs/python/*/lib/python*/site-packages",
)
"""Beneath an install prefix: Python's own layout, pyenv's, and that of mise and asdf."""


def declared(manifests: Iterable[Path], root: Path) -> list[Path]:
    """What the manifests name outside the repository, and what that depends on in turn."""
    found: dict[Path, None] = {}
    seen: set[Path] = set()
    waiting = list(manifests)
    while waiting:
        manifest = waiting.pop()
        for path in _named_by(manifest):
            real = Path(os.path.realpath(path))
            if real.is_relative_to(root) or root.is_relative_to(real):
                continue
            found[path] = None
            if real not in seen:
                seen.add(real)
                waiting += [Path(entry) for entry in entries_of(real) if _patterns_for(entry.name)]
                found |= dict.fromkeys(_of_workspace_around(real))
    return list(found)


def editable_installs(prefixes: Iterable[Path]) -> Iterator[Path]:
    """The source folders that the Python environments at these prefixes import from."""
    folders = [folder for prefix in prefixes for glob in _SITE_PACKAGES for folder in prefix.glob(glob)]
    for user_sites in expand_all("~/Library/Python"):
        folders += user_sites.glob("*/lib/python/site-packages")
    for entry in (entry for folder in folders for entry in entries_of(folder)):
        if entry.name.endswith((".pth", ".egg-link")):
            yield from (Path(line) for line in text_of(Path(entry)).splitlines() if line.startswith("/"))
        elif entry.name.startswith("_") and entry.name.endswith(".py"):
            # A finder of setuptools or Hatch has a table of paths. Setuptools leaves out a module's suffix.
            for path in re.findall(r"""["'](/[^"'\n\0]+)["']""", text_of(Path(entry))):
                yield from (Path(path.removesuffix("/__init__.py")), Path(f"{path}.py"))


def _patterns_for(name: str) -> list[str]:
    return [
        pattern for glob, patterns in _DECLARATIONS.items() if fnmatchcase(name, glob) for pattern in patterns
    ]


def _named_by(manifest: Path) -> Iterator[Path]:
    text = text_of(manifest).replace("\0", "")
    for pattern in _patterns_for(manifest.name):
        for path in re.findall(pattern, text, re.MULTILINE):
            yield manifest.parent / os.path.expanduser(unquote(path))  # noqa: PTH111
    if manifest.name == "package.json":
        yield from _linked_packages(manifest.with_name("node_modules"))


def _linked_packages(folder: Path) -> Iterator[Path]:
    """Those of `npm link`, which no manifest records."""
    for entry in entries_of(folder):
        if entry.is_symlink():
            yield Path(entry)
        elif entry.name.startswith("@"):
            yield from _linked_packages(Path(entry))


def _of_workspace_around(dependency: Path) -> Iterator[Path]:
    """A member of a workspace takes settings and packages from the folders above it."""
    for parent in dependency.parents:
        if is_file(dependency / "Cargo.toml"):
            yield parent / "Cargo.toml"
        if is_file(dependency / "package.json"):
            yield parent / "node_modules"
