"""Node: the scripts of package.json, written out as they are now, so that a later edit changes nothing."""

import json
import re
import shlex
from typing import Any

import msgspec

from ...model.jobs import CheckCommand
from . import monorepos
from .probes import probe_for
from .tree import Found, Tree, is_product

TEST_RUNNER = re.compile(
    r"(?<![^\s;&|(])(?:[\w./@-]*/)?"
    r"(?:(?P<jest>jest|react-scripts test)|(?P<vitest>vitest)|(?P<mocha>_?mocha))(?:\.[cm]?js)?(?![^\s;&|)])"
    r"|(?<![^\s;&|(])(?:node|tsx)(?=(?: [^\s;&|]+)*? --test(?![^\s;&|)]))"
)
"""Where a script calls a runner that can report test by test."""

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
_ELSEWHERE = re.compile(r"(?:^| )(?:-r|-ws?|--(?:workspace|filter|recursive|prefix))")
_READS_SCRIPTS = re.compile(r"\b(npm|pnpm|yarn|bun|turbo|lerna|nx|npm-run-all|run-[sp]|concurrently|--run)\b")
_LONGEST = 20_000


class _Manifest(msgspec.Struct):
    name: Any = ""
    version: Any = ""
    scripts: dict[str, Any] = {}


def find(tree: Tree) -> Found:
    """A package's script stands for the packages beneath it."""
    folders = [path.removesuffix("package.json") for path in tree.named("package.json")]
    covered: dict[str, tuple[str, ...]] = {}
    for folder in sorted(folder for folder in folders if is_product(folder)):
        for kind, runner in _of_package(tree, folder):
            if not folder.startswith(covered.get(kind, ())):
                covered[kind] = (*covered.get(kind, ()), folder)
                yield kind, runner
    if "tests" not in covered and _uses_node_test(tree):
        yield "tests", _runner(tree, "", "test", "node --test")


def _of_package(tree: Tree, folder: str) -> Found:
    scripts = scripts_in(tree.text(f"{folder}package.json"))
    for kind, names in _SCRIPTS.items():
        name = next((name for name in names if name in scripts), None)
        if name and _PLACEHOLDER not in scripts[name]:
            yield kind, _runner(tree, folder, name, _written_out(name, "", scripts))
        elif kind == "types" and tree.has(f"{folder}tsconfig.json"):
            yield kind, _runner(tree, folder, kind, "tsc --noEmit")


def _runner(tree: Tree, folder: str, name: str, script: str) -> CheckCommand:
    manifest = _manifest(tree.text(f"{folder}package.json"))
    # What a package manager would set. Under CI, no runner waits for changes or writes snapshots.
    env = {"CI": "1", "npm_lifecycle_event": name}
    env |= {"npm_package_name": str(manifest.name), "npm_package_version": str(manifest.version)}
    manifests = tree.named("package.json") if _READS_SCRIPTS.search(script) else ()
    reporting = _reporting(tree, script) if name == "test" else []
    script = monorepos.on_every_package(script)
    if any(reporting):
        script = monorepos.without_fail_fast(script)
    plug_and_play = tree.has(".yarnrc.yml") and "nodeLinker" not in tree.text(".yarnrc.yml")
    if plug_and_play:  # There is no node_modules, and only Yarn can find the programs.
        script, manifests, reporting = f"yarn run {name}", tree.named("package.json"), []
    return CheckCommand(
        command=f"cd {shlex.quote(f'./{folder}')} && {_grouped(script)}" if folder else script,
        tool="node" if any(reporting) else None,
        partial=any(reporting) and not all(reporting),
        env=env,
        programs=tuple(f"{each}node_modules/.bin" for each in dict.fromkeys((folder, ""))),
        pinned={path: json.dumps(_manifest(tree.text(path)).scripts) for path in manifests},
        probe=probe_for(script),
    )


def _reporting(tree: Tree, script: str) -> list[bool]:
    """For each suite that a `test` script runs or hands on to, whether its runner can report."""
    others = (scripts_in(tree.text(path)) for path in tree.named("package.json") if "/" in path)
    packages = ({name: _written_out(name, "", scripts) for name in scripts} for scripts in others)
    tests = [test for test in monorepos.tests_called(script, packages) if _PLACEHOLDER not in test]
    own = [True] if TEST_RUNNER.search(script) else []
    return [*own, *(bool(TEST_RUNNER.search(it)) for it in tests), *monorepos.nx_targets_report(tree, script)]


def scripts_in(manifest: str) -> dict[str, str]:
    scripts = _manifest(manifest).scripts
    return {name: text for name, text in scripts.items() if isinstance(text, str) and text}


def runs_tests(name: str, scripts: dict[str, str]) -> bool:
    """With a runner that can report, itself or through its package's other scripts."""
    others = {other: text for other, text in scripts.items() if other != name}
    return bool(TEST_RUNNER.search(_inlined(scripts[name], others)))


def _written_out(name: str, arguments: str, scripts: dict[str, str]) -> str:
    """A script with its `pre` and `post` scripts, and with the text of each script that it calls."""
    steps = [step for step in (f"pre{name}", name, f"post{name}") if step in scripts]
    others = {other: text for other, text in scripts.items() if other not in steps}
    texts = [_inlined(scripts[step] + (arguments if step == name else ""), others) for step in steps]
    return texts[0] if len(texts) == 1 else " && ".join(map(_grouped, texts))


def _inlined(script: str, scripts: dict[str, str]) -> str:
    def text_of(call: re.Match[str]) -> str:
        if call["name"] not in scripts or _ELSEWHERE.search(call["arguments"]):
            return call[0]
        return call["before"] + _grouped(_written_out(call["name"], call["arguments"], scripts))

    inlined = _CALL.sub(text_of, script)
    return inlined if len(inlined) <= _LONGEST else script


def _grouped(script: str) -> str:
    """In a shell of its own, as the package manager would run it, where that could matter."""
    if "#" in script:
        return f"( {script}\n)"
    return f"( {script} )" if re.search(r"[;&|\n]|\b(cd|export|exit|exec)\b", script) else script


def _uses_node_test(tree: Tree) -> bool:
    files = [path for ending in ("js", "mjs", "cjs") for path in tree.own(f".test.{ending}")]
    return bool(files) and "node:test" in tree.text(files[0])


def _manifest(text: str) -> _Manifest:
    try:
        return msgspec.json.decode(text, type=_Manifest)
    except msgspec.DecodeError:
        return _Manifest()
