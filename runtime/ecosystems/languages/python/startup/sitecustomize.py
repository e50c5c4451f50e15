"""Redirects the imports of each Python process of a job from the user's files to the checkout.

Its folder goes on PYTHONPATH, so any interpreter runs it at start-up, after reading the `.pth` files.
It must work on old versions of Python, and import nothing that the job would not.
"""
# ruff: noqa: PTH110, PTH112, PTH113, PTH118, PTH120

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec

USER = os.environ.get("ORCHESTRATE_USER_ROOT", "")
CHECKOUT = os.environ.get("ORCHESTRATE_CHECKOUT", "")


def within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def is_installed(path: str) -> bool:
    """An environment may lie inside the user's repository, and is no part of its code."""
    prefixes = {os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)} - {USER}
    return "site-packages" in path or any(
        within(path, prefix) and within(prefix, USER) for prefix in prefixes
    )


def redirect(path: str) -> str:
    real = os.path.realpath(path)
    if within(real, USER) and not within(real, CHECKOUT) and not is_installed(real):
        return CHECKOUT + real[len(USER) :]
    return path


def redirect_finders() -> None:
    """Rewrites the tables of setuptools' editable finders, and of `editables`, which Hatch and PDM use."""
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable___"):
            tables = [getattr(module, "MAPPING", {})]
            for folders in getattr(module, "NAMESPACES", {}).values():
                folders[:] = map(redirect, folders)
        elif name == "editables.redirector":
            tables = [module.RedirectingFinder._redirections]
        else:
            continue
        for table in tables:
            table.update({package: redirect(path) for package, path in table.items()})


def prefer_src() -> None:
    """A copy of the project that was installed from anywhere else must not stand in for the checkout."""
    src = os.path.join(CHECKOUT, "src")
    is_project = any(os.path.exists(os.path.join(CHECKOUT, name)) for name in ("pyproject.toml", "setup.py"))
    own_environment = within(os.path.realpath(sys.prefix), CHECKOUT)
    if is_project and not own_environment and os.path.isdir(src) and not os.path.exists(f"{src}/__init__.py"):
        installed = [index for index, entry in enumerate(sys.path) if entry.endswith("-packages")]
        sys.path.insert(min(installed, default=len(sys.path)), src)


class GeneratedFiles:
    """The last finder. It takes from the user's files a module that git ignores, such as `_version.py`."""

    @staticmethod
    def find_spec(name: str, path: "Sequence[str] | None", target: object = None) -> "ModuleSpec | None":
        for folder in map(os.path.realpath, path or ()):
            file = os.path.join(USER + folder[len(CHECKOUT) :], name.rpartition(".")[2] + ".py")
            if within(folder, CHECKOUT) and os.path.isfile(file) and is_ignored(file):
                from importlib.util import spec_from_file_location

                return spec_from_file_location(name, file)
        return None


def is_ignored(file: str) -> bool:
    """Asks the user's own ignore files, which no job can change."""
    import subprocess

    git = ["git", f"--git-dir={CHECKOUT}/.git", f"--work-tree={USER}", "check-ignore", "-q", file]
    return subprocess.call(git, cwd=USER, stderr=subprocess.DEVNULL) == 0


def run_original() -> None:
    """Takes this folder off the import path, and runs the `sitecustomize` that this one hides."""
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ModuleNotFoundError:
        sys.modules["sitecustomize"] = this


try:
    if "ORCHESTRATE_UNITTEST_REPORT" in os.environ:
        __import__("teamwright_unittest")
    run_original()
finally:
    if USER and CHECKOUT:
        sys.path[:] = map(redirect, sys.path)
        redirect_finders()
        prefer_src()
        sys.meta_path.append(GeneratedFiles)
