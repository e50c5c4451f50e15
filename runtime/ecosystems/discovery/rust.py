"""Rust: Cargo's own commands, for each outermost workspace or crate."""

from ...model.jobs import CheckCommand
from .tree import Found, Tree


def find(tree: Tree) -> Found:
    folders = [manifest.removesuffix("Cargo.toml") for manifest in tree.named("Cargo.toml")]
    for folder in folders:
        if any(folder != outer and folder.startswith(outer) for outer in folders):
            continue
        scope = ("--workspace", *((f"--manifest-path={folder}Cargo.toml",) if folder else ()))
        yield "tests", CheckCommand(command=("cargo", "test", *scope), tool="cargo")
        yield (
            "lint",
            CheckCommand(command=("cargo", "clippy", *scope, "--", "-Dwarnings"), probe="cargo clippy -V"),
        )
        yield "types", CheckCommand(command=("cargo", "check", *scope))
        yield "build", CheckCommand(command=("cargo", "build", *scope))
