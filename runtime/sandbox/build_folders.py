"""Moves build output that the user shares between projects into the checkout.

Two checkouts that build into one folder run each other's binaries, and overwrite the user's.
"""

import os
import tomllib
from contextlib import suppress
from functools import cache
from pathlib import Path

from .home_folder import expand_all, text_of

FOLDER = ".teamwright-build"
"""It is litter, so it is never part of a change."""
_PLACES = {
    "CARGO_TARGET_DIR": f"{FOLDER}/cargo",
    "CARGO_BUILD_TARGET_DIR": f"{FOLDER}/cargo",
    "CARGO_BUILD_BUILD_DIR": f"{FOLDER}/cargo",
    "CARGO_LLVM_COV_TARGET_DIR": f"{FOLDER}/llvm-cov",
    "CARGO_INSTALL_ROOT": FOLDER,
    "GOBIN": f"{FOLDER}/bin",
    "UV_PROJECT_ENVIRONMENT": ".venv",
    "COVERAGE_FILE": ".coverage",
    "PYTHONPYCACHEPREFIX": f"{FOLDER}/__pycache__",
    "MYPY_CACHE_DIR": ".mypy_cache",
    "RUFF_CACHE_DIR": ".ruff_cache",
    "HYPOTHESIS_STORAGE_DIRECTORY": ".hypothesis",
    "TOX_WORK_DIR": ".tox",
    "MIX_BUILD_ROOT": f"{FOLDER}/mix",
    "MIX_BUILD_PATH": f"{FOLDER}/mix",
    "ZIG_LOCAL_CACHE_DIR": f"{FOLDER}/zig",
}
"""Each variable that names a place for output, and its place in a checkout."""
_CARGO_KEYS = {"target-dir": "CARGO_TARGET_DIR", "build-dir": "CARGO_BUILD_BUILD_DIR"}


def variables(checkout: Path, user_root: Path) -> dict[str, str]:
    return {name: str(checkout / place) for name, place in _moved(user_root).items()}


def program_folders(checkout: Path, user_root: Path) -> list[Path]:
    """They go first on PATH, or a program that a job installs would lose to the user's older copy."""
    moved = _moved(user_root)
    folders = [checkout / moved["GOBIN"]] if "GOBIN" in moved else []
    if "CARGO_INSTALL_ROOT" in moved:
        folders.append(checkout / moved["CARGO_INSTALL_ROOT"] / "bin")
    return folders


@cache
def _moved(user_root: Path) -> dict[str, Path]:
    values = _from_settings(user_root) | {name: os.environ[name] for name in _PLACES if os.environ.get(name)}
    moved: dict[str, Path] = {}
    for name, value in values.items():
        path = Path(os.path.normpath(value))
        if path.is_relative_to(user_root) and name != "UV_PROJECT_ENVIRONMENT":
            moved[name] = path.relative_to(user_root)
        elif value.startswith(("/", "~", "{")) or ".." in path.parts:
            moved[name] = Path(_PLACES[name])
    return moved


def _from_settings(user_root: Path) -> dict[str, str]:
    """What Cargo's and Go's settings files say, under the variables that override them."""
    values: dict[str, str] = {}
    cargo_home = expand_all("$CARGO_HOME", "~/.cargo")[0]
    folders = [cargo_home, *(folder / ".cargo" for folder in (*reversed(user_root.parents), user_root))]
    for file in (folder / name for folder in folders for name in ("config.toml", "config")):
        with suppress(ValueError):  # Cargo says what is wrong with the file.
            build = tomllib.loads(text_of(file)).get("build", {})
            for key, variable in _CARGO_KEYS.items():
                if key in build:
                    # A relative path starts at the folder that holds `.cargo`.
                    is_template = str(build[key]).startswith("{")
                    values[variable] = (
                        build[key] if is_template else str(file.parent.parent / str(build[key]))
                    )
    for file in expand_all("$XDG_CONFIG_HOME/go/env", "~/Library/Application Support/go/env", "$GOENV"):
        for line in text_of(file).splitlines():
            if line.startswith("GOBIN="):
                values["GOBIN"] = line.removeprefix("GOBIN=")
    return values
