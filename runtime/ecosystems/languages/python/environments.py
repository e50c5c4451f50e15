"""Virtual environments and editable installs: which Python runs, and whose code it imports."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from .....compiler.errors import UserError
from ....context.job_context import JobContext
from ....model.jobs import CheckCommand
from ...ecosystem import Installer
from ...toolkit.user_files import entries_of, expand_all, text_of

INSTALLERS = (
    Installer(
        lock_file="uv.lock", install="env -u UV_PROJECT_ENVIRONMENT uv sync --frozen", relock="uv lock"
    ),
    Installer(
        lock_file="poetry.lock",
        # Poetry would install into whichever environment is active, which is the user's.
        install=(
            "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true "
            "poetry install --no-interaction"
        ),
        relock="poetry lock --no-interaction $(poetry --version | grep -q ' 1[.]' && echo --no-update)",
    ),
)
LOCK_FILES = {installer.lock_file: installer.relock.split()[0] for installer in INSTALLERS}
"""Each lock file, with the program that makes a checkout's own environment from it."""
USUAL_FOLDERS = (".venv", "venv")
STARTUP_FOLDER = Path(__file__).with_name("startup")

_SITE_PACKAGES = (
    "lib/python*/site-packages",
    "versions/*/lib/python*/site-packages",
    "installs/python/*/lib/python*/site-packages",
)
"""Where packages are beneath an install prefix: in Python's own layout, pyenv's, and mise's or asdf's."""
_BOUND_TO_A_BUILD = (
    ("*_editable_loader.py", "MesonpyMetaFinder", "meson-python"),
    ("*_editable.py", "ScikitBuildRedirectingFinder", "scikit-build-core"),
    ("__editable__.*.pth", "/build/__editable__.", "setuptools' strict mode"),
)
"""Editable installs that import from a build folder, which a checkout lacks: file, text in it, backend."""


def user_environment(root: Path) -> Path | None:
    """Returns the active virtual environment, or else the one in the user's repository."""
    for folder in (os.environ.get("VIRTUAL_ENV"), *(root / name for name in USUAL_FOLDERS)):
        if folder and Path(folder, "bin/python").exists():
            return Path(folder)
    return None


def job_variables(env: Mapping[str, str], context: JobContext) -> dict[str, str]:
    """Activates the checkout's environment, and puts `startup/sitecustomize.py` to work."""
    variables = {
        "PYTHONPATH": os.pathsep.join(filter(None, (str(STARTUP_FOLDER), env.get("PYTHONPATH")))),
        "ORCHESTRATE_USER_ROOT": _real_path(context.user_root),
        "ORCHESTRATE_CHECKOUT": _real_path(context.folder),
    }
    if environment := _checkout_environment(context):
        variables["VIRTUAL_ENV"] = str(environment)
        variables["PATH"] = os.pathsep.join((str(environment / "bin"), env.get("PATH", os.defpath)))
    return variables


def with_checkout_python(command: CheckCommand, context: JobContext) -> CheckCommand:
    """If setup gave the checkout an interpreter of its own, a found command uses that one."""
    program = command.command[0]
    if not (command.tool and Path(program).name.startswith("python")):
        return command
    python = _checkout_python(command, context)
    if python is None:
        return command
    probe = command.probe
    if probe:
        probe = probe.replace(shlex.quote(program), shlex.quote(python))
    return replace(command, command=(python, *command.command[1:]), probe=probe)


def editable_install_problem(user_root: Path, has_setup: bool) -> UserError | None:
    """Rejects an install that cannot be redirected to a checkout, unless each checkout gets its own."""
    if has_setup:
        return None
    if any((user_root / lock).exists() and shutil.which(program) for lock, program in LOCK_FILES.items()):
        return None
    prefix = user_environment(user_root) or Path(shutil.which("python3") or "/").parent.parent
    for pattern, marker, backend in _BOUND_TO_A_BUILD:
        for file in prefix.glob(f"lib/python*/site-packages/{pattern}"):
            text = file.read_text(errors="replace")
            if marker in text and f"{_real_path(user_root)}/" in text:
                return UserError(
                    f"This project is installed in editable mode by {backend} ({file}), so gates would test "
                    "your own files and not the agents' changes.",
                    "Set `workspace.setup` in the team's spec to a command that installs it in the checkout, "
                    "such as `python -m venv .venv && .venv/bin/pip install -e . pytest`.",
                )
    return None


def base_programs(folder: Path) -> Iterator[Path]:
    """For the `bin` of a virtual environment, yields the folder of the interpreter that made it."""
    for line in text_of(folder.parent / "pyvenv.cfg").splitlines():
        key, _, value = line.partition("=")
        if key.strip() == "home":
            yield Path(value.strip())


def editable_sources(prefixes: Sequence[Path]) -> Iterator[Path]:
    """Yields the source folders that the Python environments at these prefixes import from."""
    folders: list[Path] = []
    for prefix in prefixes:
        for pattern in _SITE_PACKAGES:
            folders += prefix.glob(pattern)
    for user_sites in expand_all("~/Library/Python"):
        folders += user_sites.glob("*/lib/python/site-packages")
    for folder in folders:
        for entry in entries_of(folder):
            yield from _sources_named_by(entry)


@cache
def _real_path(path: Path) -> str:
    return os.path.realpath(path)


def _sources_named_by(entry: os.DirEntry[str]) -> Iterator[Path]:
    if entry.name.endswith((".pth", ".egg-link")):
        for line in text_of(Path(entry)).splitlines():
            if line.startswith("/"):
                yield Path(line)
    elif entry.name.startswith("_") and entry.name.endswith(".py"):
        # A finder of setuptools or Hatch has a table of paths. Setuptools leaves out a module's suffix.
        for path in re.findall(r"""["'](/[^"'\n\0]+)["']""", text_of(Path(entry))):
            yield Path(path.removesuffix("/__init__.py"))
            yield Path(f"{path}.py")


def _checkout_environment(context: JobContext) -> Path | None:
    """Returns the virtual environment that setup made in the checkout."""
    if not os.access(f"{context.folder}/.venv/pyvenv.cfg", os.F_OK):
        return None
    if context.workspace.setup or any((context.folder / name).exists() for name in LOCK_FILES):
        return context.folder / ".venv"
    return None


def _checkout_python(command: CheckCommand, context: JobContext) -> str | None:
    of_subproject = context.folder / command.folder / ".venv"
    # A lock file need not list pytest, which the user then has elsewhere.
    lacks_pytest = command.tool == "pytest" and not (of_subproject / "bin/pytest").exists()
    if command.folder and (of_subproject / "bin/python").exists() and not lacks_pytest:
        return str(of_subproject / "bin/python")
    return "python" if _checkout_environment(context) else None
