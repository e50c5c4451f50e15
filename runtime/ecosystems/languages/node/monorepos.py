"""Reads and adjusts scripts that run other packages' scripts, by a package manager, Turbo, Nx or Lerna."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from ...toolkit.tree import Tree

_CALLS_TESTS = re.compile(r"\b(npm|pnpm|yarn)\b[^;&|]* (test|unit)[\w:-]*(?![^\s;&|)])")
_TASK_RUNNER = re.compile(r"(?<![\w.-])(turbo|nx|lerna) [^;&|]*?(?= -- |[;&|)]|$)")
_ONLY_CHANGED = re.compile(
    r" --(?:(?:since|base|head)(?:=\S*| [^\s-]\S*)?|affected|filter[= ]\S*\[\S*\]\S*)(?!\S)"
)
_KEEP_GOING_FLAGS = {
    re.compile(r"(?<![\w.-])turbo( run)?(?= )(?![^;&|]* --continue)"): "--continue",
    re.compile(r"(?<![\w.-])lerna (run|exec)\b(?![^;&|]* --(no-)?bail)"): "--no-bail",
    re.compile(r"(?<![\w.-])pnpm(?=( run| -\S+)* (-r|--recursive|--filter)\b)"): "--no-bail",
}
"""Without these flags, the tools stop at the first package that fails, which hides the tests of the rest.

pnpm gets its flag only if it is recursive, because otherwise the flag makes it exit with status 0.
"""
_NX_RUNNER = re.compile(r'@(nx|nrwl)/(jest|vite/plugin|vitest")|"(jest|vitest|mocha)[ "]')


class _Project(msgspec.Struct):
    targets: dict[str, Any] = {}


def on_every_package(script: str) -> str:
    """Removes the options that select changed packages, because a clean checkout has none."""

    def without_filter(call: re.Match[str]) -> str:
        return _ONLY_CHANGED.sub("", call[0].replace("nx affected ", "nx run-many "))

    return _TASK_RUNNER.sub(without_filter, script)


def without_fail_fast(script: str) -> str:
    for call, flag in _KEEP_GOING_FLAGS.items():
        script = call.sub(rf"\g<0> {flag}", script)
    return script


def tests_called(script: str, packages: Iterable[dict[str, str]]) -> list[str]:
    """Returns the packages' test scripts that this script calls."""
    if not (_CALLS_TESTS.search(script) or _TASK_RUNNER.search(script)):
        return []
    names = {word for word in re.findall(r"\w[\w:-]*", script) if "test" in word or "unit" in word}
    tests: list[str] = []
    for scripts in packages:
        tests += [scripts[name] for name in names if name in scripts]
    return tests


def nx_targets_report(tree: Tree, script: str) -> list[bool]:
    """For each suite that Nx runs through a plugin or a project.json, returns whether it can report."""
    if not (tree.has("nx.json") and _TASK_RUNNER.search(script)):
        return []
    can_report: list[bool] = []
    if _NX_RUNNER.search(tree.text("nx.json")):
        can_report.append(True)
    for path in tree.named("project.json"):
        target = _test_target(tree.text(path))
        if re.search("executor|command", target):
            can_report.append(bool(_NX_RUNNER.search(target)))
    return can_report


def _test_target(project: str) -> str:
    try:
        return msgspec.json.encode(msgspec.json.decode(project, type=_Project).targets.get("test")).decode()
    except msgspec.DecodeError:
        return project
