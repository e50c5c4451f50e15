"""Tells whether the failed tests are all that failed among a monorepo's scripts.

They share one exit status, so an old failure in one package could excuse a broken build in another.
Each script therefore notes its own failure.
"""

import os
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from ...discovery.node import runs_tests, scripts_in
from ...discovery.tree import is_own, is_product
from ...site import Site


class PackageScripts:
    def __init__(self, site: Site) -> None:
        self._root, self._notes = site.folder, site.temp / "failed-scripts"
        self._notes.write_text("")

    def noting(self, manifest: str, scripts: dict[str, str]) -> dict[str, str]:
        """A script that runs tests notes how their ids begin. Any other notes what no id begins with."""
        folder = manifest.removesuffix("package.json")
        if not is_product(folder.removesuffix("/")):
            return scripts  # It lies among the tests, which may read it.
        return {
            name: self._noting(folder if runs_tests(name, text) else f"{manifest}: {name}", text)
            for name, text in scripts.items()
        }

    def new_packages(self, known: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
        """Each manifest that the base lacks, with its scripts."""
        for parent, folders, _ in os.walk(self._root):
            folders[:] = [name for name in folders if is_own(f"{name}/")]
            file = Path(parent, "package.json")
            path = str(file.relative_to(self._root))
            is_new = path not in known and file.is_file()
            if is_new and (scripts := scripts_in(file.read_text("utf-8-sig", errors="replace"))):
                yield path, scripts

    def failures(self) -> list[str]:
        return self._notes.read_text("utf-8").splitlines()

    def _noting(self, note: str, script: str) -> str:
        # Not a wrapper, since a package manager may append arguments. A rerun finds the trap in place.
        action = f"test $? = 0 || echo {shlex.quote(note)} >> {shlex.quote(str(self._notes))}"
        trap = f"trap {shlex.quote(action)} EXIT 2>/dev/null; "
        return trap + script.removeprefix(trap)
