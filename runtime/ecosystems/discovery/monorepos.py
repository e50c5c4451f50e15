"""A package.json script that has other packages' scripts run: by a package manager, Turbo, Nx or Lerna."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from .tree import Tree

_CALLS_TESTS = re.compile(r"\b(npm|pnpm|yarn)\b[^;&|]* (test|unit)[\w:-]*(?![^\s;&|)])")
_TASK_RUNNER = re.compile(r"(?<![\w.-])(turbo|nx|lerna) [^;&|]*?(?= -- |[;&|)]|$)")
_ONLY_CHANGED = re.compile(
    r" --(?:(?:since|base|head)(?:=\S*| [^\s-]\S*)?|affected|filter[= ]\S*\[\S*\]\S*)(?!\S)"
)
_CARRY_ON = {
    re.compile(r"(?<![\w.-])turbo( run)?(?= )(?![^;&|]* --continue)"): "--continue",
    re.compile(r"(?<![\w.-])lerna (run|exec)\b(?![^;&|]* --(no-)?bail)"): "--no-bail",
    re.compile(r"(?<![\w.-])pnpm(?=( run| -\S+)* (-r|--recursive|--filter)\b)"): "--no-bail",
}
"""These stop at the first package that fails, which would hide the tests of the rest.

Only a recursive pnpm still exits non-zero with that flag.
"""
_NX_RUNNER = re.compile(r'@(nx|nrwl)/(jest|vite/plugin|vitest")|"(jest|vitest|mocha)[ "]')


class _Project(msgspec.Struct):
    targets: dict[str, Any] = {}


def on_every_package(script: str) -> str:
    """Which packages git calls changed differs from checkout to checkout, and is none on a clean one."""
    return _TASK_RUNNER.sub(
        lambda call: _ONLY_CHANGED.sub("", call[0].replace("nx affected ", "nx run-many ")), script
    )


def without_fail_fast(script: str) -> str:
    for call, flag in _CARRY_ON.items():
        script = call.sub(rf"\g<0> {flag}", script)
    return script


def tests_called(script: str, packages: Iterable[dict[str, str]]) -> list[str]:
    """Of the packages' scripts, the tests that it hands on to."""
    if not (_CALLS_TESTS.search(script) or _TASK_RUNNER.search(script)):
        return []
    names = {word for word in re.findall(r"\w[\w:-]*", script) if "test" in word or "unit" in word}
    return [scripts[name] for scripts in packages for name in names if name in scripts]


def nx_targets_report(tree: Tree, script: str) -> list[bool]:
    """For the tests that Nx runs with no script, by a plugin or a project.json: whether each can report."""
    if not (tree.has("nx.json") and _TASK_RUNNER.search(script)):
        return []
    of_plugins = [True] if _NX_RUNNER.search(tree.text("nx.json")) else []
    targets = (_test_target(tree.text(path)) for path in tree.named("project.json"))
    return of_plugins + [bool(_NX_RUNNER.search(it)) for it in targets if re.search("executor|command", it)]


def _test_target(project: str) -> str:
    try:
        return msgspec.json.encode(msgspec.json.decode(project, type=_Project).targets.get("test")).decode()
    except msgspec.DecodeError:
        return project
