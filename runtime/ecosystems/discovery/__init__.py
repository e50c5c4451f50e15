"""Finds a repository's own commands for the built-in gates. It starts no process."""

from collections.abc import Callable, Collection
from pathlib import Path

from msgspec.structs import replace

from ...model.jobs import CheckCommand, LockFile
from . import go, make, node, python, rust
from .probes import probe_for
from .tree import Tree


def discover(
    paths: Collection[str], read: Callable[[str], bytes], root: Path, locks: tuple[LockFile, ...] = ()
) -> dict[str, tuple[CheckCommand, ...]]:
    """The runners of each kind that has any. `paths` and `read` show a tree; `root` is the user's own."""
    tree = Tree(frozenset(paths), read, root)
    targets, guesses = dict(make.find(tree)), list(python.find(tree))
    own = {kind: targets[kind] for kind, _ in guesses if kind in targets}
    own = {kind: target for kind, target in own.items() if make.replaces_python_default(target, tree)}
    for_python = [*own.items(), *((kind, guess) for kind, guess in guesses if kind not in own)]
    found: dict[str, tuple[CheckCommand, ...]] = {}
    for kind, runner in (*for_python, *node.find(tree), *go.find(tree), *rust.find(tree)):
        probed = replace(runner, probe=runner.probe or probe_for(runner.command))
        found[kind] = (*found.get(kind, ()), probed)
    found = {kind: (target,) for kind, target in targets.items()} | found
    return {kind: tuple(replace(it, locks=locks) for it in runners) for kind, runners in found.items()}
