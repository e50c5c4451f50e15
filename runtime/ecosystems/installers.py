"""The package managers that lock files stand for."""

import json
import tomllib
from collections.abc import Collection, Iterator
from typing import Any

from msgspec import Struct


class Installer(Struct, frozen=True):
    files: tuple[str, ...]
    """Its lock file, then any other that tells it from a namesake."""
    install: str
    """Empty where the build fetches what it needs."""
    relock: str
    """Brings the lock file into line with the manifests, and upgrades nothing. Its program comes first."""


# Poetry would install into whichever environment is active, which is the user's.
_POETRY = Installer(
    ("poetry.lock",),
    "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction",
    "poetry lock --no-interaction $(poetry --version | grep -q ' 1[.]' && echo --no-update)",
)
_NPM = "npm ci --no-audit --no-fund", "npm install --package-lock-only --ignore-scripts --no-audit --no-fund"
PYTHON = (Installer(("uv.lock",), "env -u UV_PROJECT_ENVIRONMENT uv sync --frozen", "uv lock"), _POETRY)
NODE = (
    Installer(
        ("pnpm-lock.yaml",),
        "pnpm install --frozen-lockfile",
        "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
    ),
    Installer(
        ("yarn.lock", ".yarnrc.yml"), "yarn install --immutable", "yarn install --mode=update-lockfile"
    ),
    Installer(("yarn.lock",), "yarn install --frozen-lockfile", "yarn install --ignore-scripts"),
    Installer(("package-lock.json",), *_NPM),
    Installer(("npm-shrinkwrap.json",), *_NPM),
)
# Only go.sum is kept, and it must also cover what go.mod requires and nothing imports yet.
_GO = (
    "go mod tidy -e && git checkout -q go.mod && go mod download && "
    "go mod download $(go list -m -f '{{if not (or .Main .Indirect)}}{{.Path}}{{end}}' all)"
)
_BY_MANIFEST = {
    "pyproject.toml": PYTHON,
    "package.json": NODE,
    "Cargo.toml": (Installer(("Cargo.lock",), "", "cargo update --workspace"),),
    "go.mod": (Installer(("go.sum",), "", _GO),),
}
_LOCKS = {manifest: {it.files[0] for it in known} for manifest, known in _BY_MANIFEST.items()}
_LOCKS["pnpm-workspace.yaml"] = {"pnpm-lock.yaml"}
_LOCKED_KEYS = (
    *("name", "version", "dependencies", "devDependencies", "optionalDependencies", "peerDependencies"),
    *("workspaces", "overrides", "resolutions", "pnpm", "dependency-groups", "tool.uv", "tool.poetry"),
    *(f"project.{key}" for key in ("name", "version", "requires-python")),
    *("project.dependencies", "project.optional-dependencies"),
    *("package.name", "package.version", "dev-dependencies", "build-dependencies", "target", "features"),
    *("workspace", "patch", "replace"),
)


def chosen(paths: Collection[str]) -> list[Installer]:
    """Those of the default setup: at the root, one for Python and one for Node, at most."""
    found = (_beside(manifest, paths) for manifest in _BY_MANIFEST if manifest in paths)
    return [it for it in found if it and it.install]


def beside_setup(paths: Collection[str]) -> Iterator[tuple[str, Installer]]:
    """All the others, each after its folder, which is empty or ends in a slash."""
    endings = tuple(_BY_MANIFEST)
    for manifest in sorted(path for path in paths if path.endswith(endings)):
        folder = _split(manifest)[0]
        installer = _beside(manifest, paths)
        # Vendored Go builds without its lock file, and perhaps with no way to fetch a module.
        is_vendored = manifest.endswith("go.mod") and f"{folder}vendor/modules.txt" in paths
        if installer and (folder or not installer.install) and not is_vendored:
            yield folder, installer


def program_of(relock: str) -> str:
    return relock.partition(" ")[0]


def is_manifest(path: str, of: str | None = None) -> bool:
    """Whether that lock file, or any, is made from it."""
    locks = _LOCKS.get(_split(path)[1], ())
    if of is None:
        return bool(locks)
    folder, name = _split(of)
    return name in locks and path.startswith(folder)


def locked_part(manifest: str, content: bytes) -> object:
    """What a lock file depends on: not scripts, nor the settings of other tools."""
    try:
        document = json.loads(content) if manifest.endswith(".json") else tomllib.loads(content.decode())
    except (ValueError, RecursionError):
        return content
    return [_at(document, key.split(".")) for key in _LOCKED_KEYS]


def _beside(manifest: str, paths: Collection[str]) -> Installer | None:
    folder, name = _split(manifest)
    known = _BY_MANIFEST.get(name, ())
    return next((it for it in known if all(folder + file in paths for file in it.files)), None)


def _split(path: str) -> tuple[str, str]:
    folder, slash, name = path.rpartition("/")
    return folder + slash, name


def _at(value: Any, keys: list[str]) -> object:
    for key in keys:
        value = value.get(key) if hasattr(value, "get") else None
    return value
