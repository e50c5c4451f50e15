"""Makes Python import the checkout's code where it would import the user's."""

import os
import shutil
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from ...compiler.errors import UserError
from ..context.job_context import JobContext
from .discovery.python import LOCK_FILES, user_environment

_STARTUP = str(Path(__file__).with_name("startup"))
_BOUND_TO_A_BUILD = {
    "*_editable_loader.py": ("MesonpyMetaFinder", "meson-python"),
    "*_editable.py": ("ScikitBuildRedirectingFinder", "scikit-build-core"),
    "__editable__.*.pth": ("/build/__editable__.", "setuptools' strict mode"),
}
"""Editable installs that import from a build folder, which a checkout lacks: file, sign and maker."""

_real = cache(os.path.realpath)


def redirect_variables(env: Mapping[str, str], context: JobContext) -> dict[str, str]:
    """The variables that put `startup/sitecustomize.py` to work."""
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, (_STARTUP, env.get("PYTHONPATH")))),
        "ORCHESTRATE_USER_ROOT": _real(context.user_root),
        "ORCHESTRATE_CHECKOUT": _real(context.folder),
    }


def own_environment(context: JobContext) -> Path | None:
    """The virtual environment that setup made in the checkout."""
    if not os.access(f"{context.folder}/.venv/pyvenv.cfg", os.F_OK):
        return None
    by_setup = context.workspace.setup or any((context.folder / name).exists() for name in LOCK_FILES)
    return context.folder / ".venv" if by_setup else None


def problem(user_root: Path, has_setup: bool = False) -> UserError | None:
    """Refuses an install that cannot be turned to a checkout, unless setup gives each checkout its own."""
    if has_setup or any((user_root / lock).exists() and shutil.which(by) for lock, by in LOCK_FILES.items()):
        return None
    for file, maker in _builds_of(user_root):
        return UserError(
            f"This project is installed in editable mode by {maker} ({file}), so gates would test your own "
            "files and not the agents' changes.",
            "Set `workspace.setup` in the team's spec to a command that installs it in the checkout, "
            "such as `python -m venv .venv && .venv/bin/pip install -e . pytest`.",
        )
    return None


def _builds_of(user_root: Path) -> Iterator[tuple[Path, str]]:
    prefix = user_environment(user_root) or Path(shutil.which("python3") or "/").parent.parent
    for pattern, (sign, maker) in _BOUND_TO_A_BUILD.items():
        for file in prefix.glob(f"lib/python*/site-packages/{pattern}"):
            text = file.read_text(errors="replace")
            if sign in text and f"{_real(user_root)}/" in text:
                yield file, maker
