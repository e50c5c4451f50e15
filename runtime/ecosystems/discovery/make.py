"""Make: the customary targets."""

import re

from ...model.jobs import CheckCommand, Tool
from . import makefile
from .probes import probe_for
from .python import has_tests, user_environment
from .tree import Found, Tree

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TARGETS = {
    "tests": ("test", "tests", "check"),
    "lint": ("lint",),
    "types": ("typecheck", "type-check", "types"),
    "build": ("build", "all"),
    "coverage": ("coverage", "cover"),
}
_INCLUDE = re.compile(r"^[-s]?include +(.+)", re.MULTILINE)
_PYTEST = re.compile(r"(?<![\w.-])py\.?test(?![\w.-])")
_UNITTEST = re.compile(r"-m unittest|unittest\.main|(manage\.py|django-admin|-m django) test")
_NO_VARIABLES = re.compile(r"\b(tox|docker|podman)\b|--junit-?xml|PYTEST_ADDOPTS *:?=")
"""Reports are asked for through variables, which these drop or override."""
_OWN_REPORT = re.compile(r"--junit-?xml[= ](\w[\w./-]*)(?!\S)")
_OWN_ENVIRONMENT = re.compile(r"\b(tox|nox|hatch|pipenv|conda|docker|podman|sudo|venv|pip3? install)\b", re.I)


def find(tree: Tree) -> Found:
    name = next((name for name in _MAKEFILES if tree.has(name)), None)
    if name is None:
        return
    included = (file for line in _INCLUDE.findall(tree.text(name)) for file in line.split())
    pinned = {file: tree.text(file) for file in (name, *included) if tree.has(file)}
    lines = makefile.parse(pinned.values())
    for kind, targets in _TARGETS.items():
        if target := next((target for target in targets if makefile.is_target(target, lines)), None):
            yield kind, _check_command(tree, ("make", "-f", name, target), pinned, is_suite=kind == "tests")


def _check_command(
    tree: Tree, command: tuple[str, ...], pinned: dict[str, str], is_suite: bool
) -> CheckCommand:
    target, lines = command[-1], makefile.parse(pinned.values())
    steps = _steps(tree, target, lines)
    calls = (line.lstrip("\t@") for line in lines[target][1:] if is_suite and _PYTEST.search(line))
    own_report = _OWN_REPORT.search(steps) if is_suite and not re.search(r"\bcd |-C ", steps) else None
    environment = user_environment(tree.user_root)
    tool = _tool(steps) if is_suite else None
    may_hide_pytest = is_suite and not (tool or _NO_VARIABLES.search(steps)) and has_tests(tree)
    return CheckCommand(
        command=command,
        junit=own_report and own_report[1],
        tool="pytest" if may_hide_pytest else tool,
        partial=may_hide_pytest,
        programs=(str(environment / "bin"),) if environment else (),
        pinned=pinned,
        probe=" && ".join(filter(None, map(probe_for, (command, *calls)))),
    )


def replaces_python_default(check_command: CheckCommand, tree: Tree) -> bool:
    """Whether the target stands in for the Python command that would be guessed."""
    target = check_command.command[-1]
    steps = _steps(tree, target, makefile.parse(check_command.pinned.values()))
    # These often mean something else, such as linting, or building the docs.
    is_vague = target in ("check", "build", "all") and (
        check_command.partial or not (check_command.tool or check_command.junit)
    )
    has_recipe = "\n\t" in steps or ";" in steps
    return has_recipe and not is_vague and not _OWN_ENVIRONMENT.search(steps)


def _steps(tree: Tree, target: str, lines: makefile.Lines) -> str:
    """What a target runs, with the text of the scripts that it names."""
    own = [line for each in makefile.relevant_lines(target, lines).values() for line in each]
    names = {word.lstrip("@").removeprefix("./") for line in own for word in line.split()}
    scripts = [tree.text(name) for name in sorted(names) if name.endswith(".sh") or "." not in name]
    mains = ["unittest.main" for name in names if name.endswith(".py") and "unittest.main" in tree.text(name)]
    every = "\n".join((*own, *scripts, *mains)).splitlines()
    return "\n".join(line for line in every if not re.match(r"\s*(#|@?echo [^;&|]*$)", line))


def _tool(steps: str) -> Tool | None:
    if _NO_VARIABLES.search(steps):
        return None
    if _PYTEST.search(steps):
        return "pytest"
    return "unittest" if _UNITTEST.search(steps) and "PYTHONPATH" not in steps else None
