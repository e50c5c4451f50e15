"""Finds the customary Make targets, and keeps agents from changing what they check.

A target often wraps a Python test runner, which can then report test by test through variables.
"""

import re

from msgspec.structs import replace

from ....model.jobs import CheckCommand
from ...ecosystem import PinnedFiles
from ...toolkit.probes import probe_for
from ...toolkit.tree import Found, Tree
from ..python.commands import has_tests
from ..python.environments import user_environment
from . import makefile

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
_LOSES_VARIABLES = re.compile(r"\b(tox|docker|podman)\b|--junit-?xml|PYTEST_ADDOPTS *:?=")
"""We ask for reports through variables, which these drop or override."""
_OWN_REPORT = re.compile(r"--junit-?xml[= ](\w[\w./-]*)(?!\S)")
_OWN_ENVIRONMENT = re.compile(r"\b(tox|nox|hatch|pipenv|conda|docker|podman|sudo|venv|pip3? install)\b", re.I)
_COMMENT_OR_ECHO = re.compile(r"\s*(#|@?echo [^;&|]*$)")
_PUT_BACK = (
    "The change alters what `make {target}` runs, so the base's Makefile was used in its place. "
    "A change may add files to that target, and edit the rules and variables that it does not use itself."
)


def find_targets(tree: Tree) -> Found:
    name = next((name for name in _MAKEFILES if tree.has(name)), None)
    if name is None:
        return
    included = " ".join(_INCLUDE.findall(tree.text(name))).split()
    pinned = {file: tree.text(file) for file in (name, *included) if tree.has(file)}
    lines = makefile.parse(pinned.values())
    environment = user_environment(tree.user_root)
    programs = (str(environment / "bin"),) if environment else ()
    for kind, targets in _TARGETS.items():
        target = next((target for target in targets if makefile.is_target(target, lines)), None)
        if target is None:
            continue
        command = CheckCommand(command=("make", "-f", name, target), programs=programs, pinned=pinned)
        if kind == "tests":
            command = _with_report(command, tree, lines)
        yield kind, command


def replaces_guess(command: CheckCommand, tree: Tree) -> bool:
    """Whether the target is a better choice than the command that a language guessed."""
    target = command.command[-1]
    reports_all_tests = (command.tool or command.junit) and not command.partial
    # These names often mean something else, such as linting, or building the docs.
    if target in ("check", "build", "all") and not reports_all_tests:
        return False
    steps = _steps(tree, target, makefile.parse(command.pinned.values()))
    has_recipe = "\n\t" in steps or ";" in steps
    return has_recipe and not _OWN_ENVIRONMENT.search(steps)


def pin_makefiles(command: CheckCommand, current: dict[str, str]) -> PinnedFiles:
    """The edited Makefiles stay if the target still checks all that it did. Otherwise the base's return."""
    name, target = command.command[-2:]
    base = makefile.parse(command.pinned.values())
    if makefile.checks_the_same(target, base, makefile.parse(current.values())):
        texts, note = dict(current), ""
    else:
        texts, note = dict(command.pinned), _PUT_BACK.format(target=target)
    # A file with the target's name must not make the target "up to date".
    texts[name] += f"\n.PHONY: {target}\n"
    return PinnedFiles(texts, note)


def _with_report(command: CheckCommand, tree: Tree, lines: makefile.Lines) -> CheckCommand:
    """Adds how a test target reports, and a probe for each of its calls of pytest."""
    target = command.command[-1]
    steps = _steps(tree, target, lines)
    probes = [probe_for(command.command)]
    probes += [probe_for(line.lstrip("\t@")) for line in lines[target][1:] if _PYTEST.search(line)]

    junit = None
    own_report = _OWN_REPORT.search(steps)
    if own_report and not re.search(r"\bcd |-C ", steps):
        junit = own_report[1]

    tool, partial = None, False
    if not _LOSES_VARIABLES.search(steps):
        if _PYTEST.search(steps):
            tool = "pytest"
        elif _UNITTEST.search(steps) and "PYTHONPATH" not in steps:
            tool = "unittest"
        elif has_tests(tree):  # The target may call pytest in a way that we cannot see.
            tool, partial = "pytest", True
    return replace(command, junit=junit, tool=tool, partial=partial, probe=" && ".join(filter(None, probes)))


def _steps(tree: Tree, target: str, lines: makefile.Lines) -> str:
    """Returns what a target runs, with the text of the scripts that it names."""
    texts: list[str] = []
    for relevant in makefile.relevant_lines(target, lines).values():
        texts += relevant
    names = {word.lstrip("@").removeprefix("./") for word in " ".join(texts).split()}
    for name in sorted(names):
        if name.endswith(".sh") or "." not in name:
            texts.append(tree.text(name))
        elif name.endswith(".py") and "unittest.main" in tree.text(name):
            texts.append("unittest.main")
    return "\n".join(line for line in "\n".join(texts).splitlines() if not _COMMENT_OR_ECHO.match(line))
