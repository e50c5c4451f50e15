"""Go: the toolchain's own commands, for each module."""

from ...model.jobs import CheckCommand
from .tree import Found, Tree


def find(tree: Tree) -> Found:
    tests = tree.own("_test.go")
    for manifest in tree.named("go.mod"):
        module = manifest.removesuffix("go.mod")
        go = ("go", "-C", module.rstrip("/")) if module else ("go",)
        if any(path.startswith(module) for path in tests):
            yield "tests", CheckCommand(command=(*go, "test", "./..."), tool="go")
        yield "lint", CheckCommand(command=(*go, "vet", "./..."))
        yield "build", CheckCommand(command=(*go, "build", "./..."))
