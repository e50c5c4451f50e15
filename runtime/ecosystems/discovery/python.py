"""Python: its test runners, and the linters and type checkers that the project has settings for."""

import os
import re
import shutil
from pathlib import Path

from msgspec.structs import replace

from ...model.jobs import CheckCommand
from ..installers import PYTHON, program_of
from .probes import probe_for
from .tree import Found, Tree

LOCK_FILES = {it.files[0]: program_of(it.relock) for it in PYTHON}
"""Each with the program that makes a checkout's own environment from it."""

_TEST_FILE = re.compile(r"(^|/)test_[^/]*\.py$|_test\.py$")
_LONE_FILES = ("tests.py", "test.py")
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_PROJECT_FILES = (*_SETTINGS, "pytest.ini")
_SECTION = re.compile(r"^\[(?:tool[.:])?([\w-]+)", re.MULTILINE)
_TOOLS = (
    # The kind, the command, and the files of its own that call for it as a section in `_SETTINGS` does.
    ("lint", ("ruff", "check", "."), ("ruff.toml", ".ruff.toml")),
    ("lint", ("flake8",), (".flake8",)),
    ("types", ("mypy", "."), ("mypy.ini", ".mypy.ini")),
    ("types", ("pyright",), ("pyrightconfig.json",)),
)


def find(tree: Tree) -> Found:
    sources = tree.own(".py")
    if not sources:
        return
    if projects := _projects_beneath(tree, sources):
        for folder in projects:
            yield from ((kind, replace(it, folder=folder)) for kind, it in find(_inside(tree, folder)))
        return
    settings = "\n".join(map(tree.text, _SETTINGS))
    sections = set(_SECTION.findall(settings))
    for runner in _tests(tree, sources, settings + tree.text("pytest.ini")):
        yield "tests", runner
        # Without a threshold, a coverage check says no more than the tests do.
        if runner.tool == "pytest" and re.search("fail[_-]under", settings + tree.text(".coveragerc")):
            command = (*runner.command, "--cov")
            yield (
                "coverage",
                CheckCommand(command=command, tool="python", probe=probe_for(command, "pytest_cov")),
            )
    for kind, command, files in _TOOLS:
        if command[0] in sections or tree.has(*files):
            yield kind, CheckCommand(command=_command(tree, *_aimed(command, tree, settings)), tool="python")
    if "build-system" in sections and shutil.which("uv"):
        yield "build", CheckCommand(command=("uv", "build"))
    elif "build-system" in sections:
        yield "build", CheckCommand(command=(_interpreter(tree), "-m", "build"), tool="python")


def has_tests(tree: Tree) -> bool:
    return any(map(_TEST_FILE.search, tree.own(".py")))


def user_environment(root: Path) -> Path | None:
    """The active virtual environment, else the one in the user's checkout."""
    candidates = (os.environ.get("VIRTUAL_ENV"), root / ".venv", root / "venv")
    return next((Path(each) for each in candidates if each and Path(each, "bin/python").exists()), None)


def _projects_beneath(tree: Tree, sources: list[str]) -> list[str]:
    """Where the root is no project: the outermost folders that are, if they hold all the tests."""
    if tree.has(*_PROJECT_FILES, "conftest.py"):
        return []
    folders = {path.removesuffix(name) for name in _PROJECT_FILES for path in tree.named(name)}
    folders = {folder for folder in folders if not re.search(r"(^|/)tests?/", folder)}
    outermost = tuple(sorted(it for it in folders if not it.startswith(tuple(folders - {it}))))
    holds_all = all(path.startswith(outermost) for path in sources if _TEST_FILE.search(path))
    return [folder.rstrip("/") for folder in outermost] if holds_all else []


def _inside(tree: Tree, folder: str) -> Tree:
    """Less its lock files, since only those at the root choose a setup."""
    paths = {path.removeprefix(f"{folder}/") for path in tree.paths if path.startswith(f"{folder}/")}
    root = tree.user_root / folder if user_environment(tree.user_root / folder) else tree.user_root
    return Tree(frozenset(paths - LOCK_FILES.keys()), lambda path: tree.read(f"{folder}/{path}"), root)


def _tests(tree: Tree, sources: list[str], settings: str) -> list[CheckCommand]:
    lone = [path for name in _LONE_FILES for path in tree.named(name) if "TestCase" in tree.text(path)]
    files = [*filter(_TEST_FILE.search, sources), *lone]
    named_otherwise = "python_files" in settings
    python = _interpreter(tree)
    sites = [path for path in tree.named("manage.py") if "django" in tree.text(path)]
    if files and sites and not _is_set_up_for_pytest(tree, settings):
        # Django looks for tests beneath the working folder, unless it is given another.
        tests = ((python, path, "test", "--noinput", path.rpartition("/")[0] or ".") for path in sites)
        return [
            CheckCommand(command=it, tool="unittest", probe=probe_for((python, "-m", "django")))
            for it in tests
        ]
    if files and not _has_pytest(tree, settings) and all("unittest" in tree.text(path) for path in files):
        starts = sorted({_above_packages(tree, path) for path in files})
        pattern = () if all(Path(path).name.startswith("test") for path in files) else ("-p", "*test*.py")
        discover = (python, "-m", "unittest", "discover", *pattern, "-s")
        return [CheckCommand(command=(*discover, start), tool="unittest") for start in starts]
    names = " ".join(("test_*.py", "*_test.py", *sorted({Path(path).name for path in lone})))
    wider = ("-o", f"python_files={names}") if lone and not named_otherwise else ()
    command = _command(tree, "pytest", "-q", *wider)
    return [CheckCommand(command=command, tool="pytest")] if files or named_otherwise else []


def _is_set_up_for_pytest(tree: Tree, settings: str) -> bool:
    return "pytest" in settings or bool(tree.named("conftest.py") or tree.named("pytest.ini"))


def _has_pytest(tree: Tree, settings: str) -> bool:
    if _is_locked(tree):
        return any('"pytest"' in tree.text(lock) for lock in LOCK_FILES)
    python = Path(shutil.which(_interpreter(tree)) or "python")
    on_its_own = not user_environment(tree.user_root) and shutil.which("pytest")
    return bool(on_its_own) or python.with_name("pytest").exists() or _is_set_up_for_pytest(tree, settings)


def _above_packages(tree: Tree, path: str) -> str:
    """Where unittest has to start, as it descends only into packages."""
    outside = (folder for folder in Path(path).parents if not tree.has(str(folder / "__init__.py")))
    return str(next(outside, "."))


def _aimed(command: tuple[str, ...], tree: Tree, settings: str) -> tuple[str, ...]:
    """A path on mypy's command line would override the targets in its settings."""
    settings += tree.text("mypy.ini") + tree.text(".mypy.ini")
    own_targets = re.search(r"^\[(tool\.)?mypy\]\n((?!\[).*\n)*?(files|packages|modules) *=", settings, re.M)
    return ("mypy",) if command[0] == "mypy" and own_targets else command


def _command(tree: Tree, module: str, *arguments: str) -> tuple[str, ...]:
    """As a module of the project's interpreter, unless it is installed only on its own, as pipx does."""
    python = _interpreter(tree)
    beside = Path(shutil.which(python) or python).with_name(module)
    needs_environment = _is_locked(tree) or (module == "pytest" and user_environment(tree.user_root))
    if not needs_environment and not beside.exists() and shutil.which(module):
        return (module, *arguments)
    return (python, "-m", module, *arguments)


def _interpreter(tree: Tree) -> str:
    """Plain `python` after a uv or Poetry setup, which puts the checkout's own first on PATH."""
    if _is_locked(tree):
        return "python"
    if environment := user_environment(tree.user_root):
        python = str(environment / "bin/python")
        return "python" if shutil.which("python") == python else python
    return "python3"


def _is_locked(tree: Tree) -> bool:
    return any(tree.has(lock) and shutil.which(program) for lock, program in LOCK_FILES.items())
