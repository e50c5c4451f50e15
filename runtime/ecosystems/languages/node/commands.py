"""Finds the scripts of package.json. A command holds their text, so that a later edit changes nothing."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

import msgspec

from ....model.jobs import CheckCommand
from ...toolkit.probes import probe_for
from ...toolkit.tree import Found, Tree, is_product
from . import monorepos

TEST_RUNNER = re.compile(
    r"(?<![^\s;&|(])(?:[\w./@-]*/)?"
    r"(?:(?P<jest>jest|react-scripts test)|(?P<vitest>vitest)|(?P<mocha>_?mocha))(?:\.[cm]?js)?(?![^\s;&|)])"
    r"|(?<![^\s;&|(])(?:node|tsx)(?=(?: [^\s;&|]+)*? --test(?![^\s;&|)]))"
)
"""Matches where a script calls a test runner that can report test by test."""

_SCRIPTS = {
    "tests": ("test",),
    "lint": ("lint",),
    "types": ("typecheck", "type-check", "check-types", "check:types", "types"),
    "build": ("build",),
    "coverage": ("coverage", "test:coverage", "test:cov"),
}
_PLACEHOLDER = "no test specified"
_CALL = re.compile(
    r"(?P<before>(?:^|[;&|(])\s*)(?:npm|pnpm|yarn|node(?= --run ))(?: (?:run|run-script|--run|-s|--silent))*"
    r" (?P<name>\w[\w:.-]*)(?: --(?= ))?(?P<arguments>(?: (?:[^\s;&|()'\"]|'[^']*'|\"[^\"]*\")+)*)"
)
_IN_OTHER_PACKAGE = re.compile(r"(?:^| )(?:-r|-ws?|--(?:workspace|filter|recursive|prefix))")
_READS_SCRIPTS = re.compile(r"\b(npm|pnpm|yarn|bun|turbo|lerna|nx|npm-run-all|run-[sp]|concurrently|--run)\b")
_MAX_SCRIPT_LENGTH = 20_000


class _Manifest(msgspec.Struct):
    name: Any = ""
    version: Any = ""
    scripts: dict[str, Any] = {}


def find_commands(tree: Tree) -> Found:
    """A package's script stands for the scripts of that kind in the packages beneath it."""
    folders = [path.removesuffix("package.json") for path in tree.named("package.json")]
    covered: dict[str, tuple[str, ...]] = {}
    for folder in sorted(filter(is_product, folders)):
        for kind, command in _package_commands(tree, folder):
            if not folder.startswith(covered.get(kind, ())):
                covered[kind] = (*covered.get(kind, ()), folder)
                yield kind, command
    if "tests" not in covered and _uses_node_test(tree):
        yield "tests", _script_command(tree, "", "test", "node --test")


def scripts_in(manifest: str) -> dict[str, str]:
    scripts = _manifest(manifest).scripts
    return {name: text for name, text in scripts.items() if isinstance(text, str) and text}


def runs_tests(name: str, scripts: dict[str, str]) -> bool:
    """Whether the script calls a runner that can report, itself or through its package's other scripts."""
    others = {other: text for other, text in scripts.items() if other != name}
    return bool(TEST_RUNNER.search(_inline_calls(scripts[name], others)))


def _package_commands(tree: Tree, folder: str) -> Found:
    scripts = scripts_in(tree.text(f"{folder}package.json"))
    for kind, names in _SCRIPTS.items():
        name = next((name for name in names if name in scripts), None)
        if name and _PLACEHOLDER not in scripts[name]:
            yield kind, _script_command(tree, folder, name, _expand(name, "", scripts))
        elif kind == "types" and tree.has(f"{folder}tsconfig.json"):
            yield kind, _script_command(tree, folder, kind, "tsc --noEmit")


def _script_command(tree: Tree, folder: str, name: str, script: str) -> CheckCommand:
    manifest = _manifest(tree.text(f"{folder}package.json"))
    env = {
        "CI": "1",  # With this, no test runner waits for changes or writes snapshots.
        # A package manager would set the rest.
        "npm_lifecycle_event": name,
        "npm_package_name": str(manifest.name),
        "npm_package_version": str(manifest.version),
    }
    pinned = tree.named("package.json") if _READS_SCRIPTS.search(script) else []
    can_report = _suites_can_report(tree, script) if name == "test" else []
    script = monorepos.on_every_package(script)
    if any(can_report):
        script = monorepos.without_fail_fast(script)
    if tree.has(".yarnrc.yml") and "nodeLinker" not in tree.text(".yarnrc.yml"):
        # With Plug'n'Play there is no node_modules, and only Yarn can find the programs.
        script = f"yarn run {name}"
        pinned = tree.named("package.json")
        can_report = []

    command = script
    programs = ("node_modules/.bin",)
    if folder:
        command = f"cd {shlex.quote(f'./{folder}')} && {_in_subshell(script)}"
        programs = (f"{folder}node_modules/.bin", *programs)
    return CheckCommand(
        command=command,
        tool="node" if any(can_report) else None,
        partial=any(can_report) and not all(can_report),
        env=env,
        programs=programs,
        pinned={path: json.dumps(_manifest(tree.text(path)).scripts) for path in pinned},
        probe=probe_for(script),
    )


def _suites_can_report(tree: Tree, script: str) -> list[bool]:
    """For each suite that a `test` script runs, itself or through other packages, whether it can report."""
    can_report: list[bool] = []
    if TEST_RUNNER.search(script):
        can_report.append(True)
    for test in monorepos.tests_called(script, _scripts_of_packages(tree)):
        if _PLACEHOLDER not in test:
            can_report.append(bool(TEST_RUNNER.search(test)))
    return can_report + monorepos.nx_targets_report(tree, script)


def _scripts_of_packages(tree: Tree) -> Iterator[dict[str, str]]:
    """Yields the expanded scripts of each package beneath the root."""
    for path in tree.named("package.json"):
        if "/" in path:
            scripts = scripts_in(tree.text(path))
            yield {name: _expand(name, "", scripts) for name in scripts}


def _expand(name: str, arguments: str, scripts: dict[str, str]) -> str:
    """Returns a script with its `pre` and `post` scripts, and with the text of each script that it calls."""
    steps = {step: scripts[step] for step in (f"pre{name}", name, f"post{name}") if step in scripts}
    steps[name] += arguments
    others = {other: text for other, text in scripts.items() if other not in steps}
    texts = [_inline_calls(text, others) for text in steps.values()]
    if len(texts) == 1:
        return texts[0]
    return " && ".join(map(_in_subshell, texts))


def _inline_calls(script: str, scripts: dict[str, str]) -> str:
    def text_of(call: re.Match[str]) -> str:
        if call["name"] not in scripts or _IN_OTHER_PACKAGE.search(call["arguments"]):
            return call[0]
        return call["before"] + _in_subshell(_expand(call["name"], call["arguments"], scripts))

    inlined = _CALL.sub(text_of, script)
    return inlined if len(inlined) <= _MAX_SCRIPT_LENGTH else script


def _in_subshell(script: str) -> str:
    """A package manager runs each script in a shell of its own. We do so too where that could matter."""
    if "#" in script:
        return f"( {script}\n)"
    if re.search(r"[;&|\n]|\b(cd|export|exit|exec)\b", script):
        return f"( {script} )"
    return script


def _uses_node_test(tree: Tree) -> bool:
    for suffix in ("js", "mjs", "cjs"):
        if files := tree.ending_in(f".test.{suffix}"):
            return "node:test" in tree.text(files[0])
    return False


def _manifest(text: str) -> _Manifest:
    try:
        return msgspec.json.decode(text, type=_Manifest)
    except msgspec.DecodeError:
        return _Manifest()
