"""Finds a Python project's test runner, and the linters and type checkers that it has settings for."""

import re
import shutil
from pathlib import Path

from msgspec.structs import replace

from ....model.jobs import CheckCommand
from ...toolkit.probes import probe_for
from ...toolkit.tree import Found, Tree
from .environments import LOCK_FILES, user_environment

_TEST_FILE = re.compile(r"(^|/)test_[^/]*\.py$|_test\.py$")
_LONE_TEST_FILES = ("tests.py", "test.py")
"""pytest does not collect these unless it is told to."""
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_PROJECT_FILES = (*_SETTINGS, "pytest.ini")
_SECTION = re.compile(r"^\[(?:tool[.:])?([\w-]+)", re.MULTILINE)
_CHECKERS = (
    # The kind, the command, and the tool's own settings files. A section in `_SETTINGS` selects it too.
    ("lint", ("ruff", "check", "."), ("ruff.toml", ".ruff.toml")),
    ("lint", ("flake8",), (".flake8",)),
    ("types", ("mypy", "."), ("mypy.ini", ".mypy.ini")),
    ("types", ("pyright",), ("pyrightconfig.json",)),
)


def find_commands(tree: Tree) -> Found:
    sources = tree.ending_in(".py")
    if not sources:
        return
    subprojects = _subprojects(tree, sources)
    if not subprojects:
        yield from _project_commands(tree, sources)
    for folder in subprojects:
        for kind, command in find_commands(_subtree(tree, folder)):
            yield kind, replace(command, folder=folder)


def has_tests(tree: Tree) -> bool:
    return any(map(_TEST_FILE.search, tree.ending_in(".py")))


def _project_commands(tree: Tree, sources: list[str]) -> Found:
    settings = "\n".join(map(tree.text, _SETTINGS))
    sections = set(_SECTION.findall(settings))
    for tests in _test_commands(tree, sources, settings + tree.text("pytest.ini")):
        yield "tests", tests
        # Without a threshold, a coverage check says no more than the tests do.
        if tests.tool == "pytest" and re.search("fail[_-]under", settings + tree.text(".coveragerc")):
            command = (*tests.command, "--cov")
            probe = probe_for(command, "pytest_cov")
            yield "coverage", CheckCommand(command=command, tool="python", probe=probe)
    for kind, command, files in _CHECKERS:
        if command[0] in sections or tree.has(*files):
            if command[0] == "mypy" and _mypy_has_targets(tree, settings):
                command = ("mypy",)  # A path on the command line would override those targets.
            yield kind, CheckCommand(command=_module_command(tree, *command), tool="python")
    if "build-system" in sections and shutil.which("uv"):
        yield "build", CheckCommand(command=("uv", "build"))
    elif "build-system" in sections:
        yield "build", CheckCommand(command=(_interpreter(tree), "-m", "build"), tool="python")


def _subprojects(tree: Tree, sources: list[str]) -> list[str]:
    """If the root is no project, returns the outermost folders that are, provided they hold all the tests."""
    if tree.has(*_PROJECT_FILES, "conftest.py"):
        return []
    folders: set[str] = set()
    for name in _PROJECT_FILES:
        for path in tree.named(name):
            if not re.search(r"(^|/)tests?/", path):
                folders.add(path.removesuffix(name))
    outermost = tuple(
        folder for folder in sorted(folders) if not folder.startswith(tuple(folders - {folder}))
    )
    if all(path.startswith(outermost) for path in sources if _TEST_FILE.search(path)):
        return [folder.rstrip("/") for folder in outermost]
    return []


def _subtree(tree: Tree, folder: str) -> Tree:
    """The folder's lock files are left out, because only those at the root choose a setup."""
    paths = {path.removeprefix(f"{folder}/") for path in tree.paths if path.startswith(f"{folder}/")}
    user_root = tree.user_root / folder if user_environment(tree.user_root / folder) else tree.user_root

    def read(path: str) -> bytes:
        return tree.read(f"{folder}/{path}")

    return replace(tree, paths=frozenset(paths - LOCK_FILES.keys()), read=read, user_root=user_root)


def _test_commands(tree: Tree, sources: list[str], settings: str) -> list[CheckCommand]:
    lone_files: list[str] = []
    for name in _LONE_TEST_FILES:
        lone_files += [path for path in tree.named(name) if "TestCase" in tree.text(path)]
    files = [path for path in sources if _TEST_FILE.search(path)] + lone_files
    django_scripts = [path for path in tree.named("manage.py") if "django" in tree.text(path)]
    if files and django_scripts and not _is_set_up_for_pytest(tree, settings):
        return [_django_command(tree, script) for script in django_scripts]
    if files and not _has_pytest(tree, settings) and all("unittest" in tree.text(path) for path in files):
        return _unittest_commands(tree, files)

    has_own_pattern = "python_files" in settings
    if not (files or has_own_pattern):
        return []
    options = ["-q"]
    if lone_files and not has_own_pattern:
        names = " ".join(sorted({Path(path).name for path in lone_files}))
        options += ["-o", f"python_files=test_*.py *_test.py {names}"]
    return [CheckCommand(command=_module_command(tree, "pytest", *options), tool="pytest")]


def _django_command(tree: Tree, script: str) -> CheckCommand:
    python = _interpreter(tree)
    # Django looks for tests beneath the working folder, unless it is given another.
    command = (python, script, "test", "--noinput", str(Path(script).parent))
    return CheckCommand(command=command, tool="unittest", probe=probe_for((python, "-m", "django")))


def _unittest_commands(tree: Tree, files: list[str]) -> list[CheckCommand]:
    command = [_interpreter(tree), "-m", "unittest", "discover"]
    if not all(Path(path).name.startswith("test") for path in files):
        command += ["-p", "*test*.py"]
    starts = sorted({_folder_above_packages(tree, path) for path in files})
    return [CheckCommand(command=(*command, "-s", start), tool="unittest") for start in starts]


def _folder_above_packages(tree: Tree, path: str) -> str:
    """Returns where unittest has to start to find the file, because it descends only into packages."""
    for folder in Path(path).parents:
        if not tree.has(str(folder / "__init__.py")):
            return str(folder)
    return "."


def _is_set_up_for_pytest(tree: Tree, settings: str) -> bool:
    return "pytest" in settings or bool(tree.named("conftest.py") or tree.named("pytest.ini"))


def _has_pytest(tree: Tree, settings: str) -> bool:
    if _is_locked(tree):
        return any('"pytest"' in tree.text(lock) for lock in LOCK_FILES)
    if not user_environment(tree.user_root) and shutil.which("pytest"):
        return True
    python = Path(shutil.which(_interpreter(tree)) or "python")
    return python.with_name("pytest").exists() or _is_set_up_for_pytest(tree, settings)


def _mypy_has_targets(tree: Tree, settings: str) -> bool:
    settings += tree.text("mypy.ini") + tree.text(".mypy.ini")
    return bool(re.search(r"^\[(tool\.)?mypy\]\n((?!\[).*\n)*?(files|packages|modules) *=", settings, re.M))


def _module_command(tree: Tree, module: str, *arguments: str) -> tuple[str, ...]:
    """A tool runs as a module of the project's interpreter, unless it is installed only apart, as by pipx."""
    python = _interpreter(tree)
    beside_python = Path(shutil.which(python) or python).with_name(module)
    needs_environment = _is_locked(tree) or (module == "pytest" and user_environment(tree.user_root))
    if not needs_environment and not beside_python.exists() and shutil.which(module):
        return (module, *arguments)
    return (python, "-m", module, *arguments)


def _interpreter(tree: Tree) -> str:
    if _is_locked(tree):
        return "python"  # Setup makes an environment in the checkout, which goes first on PATH.
    if environment := user_environment(tree.user_root):
        python = str(environment / "bin/python")
        return "python" if shutil.which("python") == python else python
    return "python3"


def _is_locked(tree: Tree) -> bool:
    return any(tree.has(lock) and shutil.which(program) for lock, program in LOCK_FILES.items())
