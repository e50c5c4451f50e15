"""A second run of a monorepo's red suite, which tells whether the failed tests are all that failed.

Its scripts share one exit status, so an old failure in one package could excuse a broken build in another.
Here each notes its own failure. Some tools mind an altered script, so the run that counts goes without.
"""

import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from ..discovery.node import TEST_RUNNER, runs_tests, scripts_in
from ..discovery.tree import is_own
from .node import NodeReport


class PackageScriptsReport(NodeReport):
    def pinned(self) -> dict[str, str]:
        manifests = {path: json.loads(scripts) for path, scripts in super().pinned().items()}
        manifests |= self._new_packages()
        return {path: json.dumps(self._noting(path, scripts)) for path, scripts in manifests.items()}

    def collect(self) -> None:
        super().collect()
        self.cut_short |= not self._tests_tell_all()

    def _tests_tell_all(self) -> bool:
        runs_own_tests = bool(TEST_RUNNER.search(str(self.runner.command)))
        if not self._notes.exists():  # No script ran, or its shell has no `trap`, as Yarn's has not.
            return runs_own_tests and not self.runner.partial
        notes, failed = self._notes.read_text("utf-8").splitlines(), self.failed
        if not notes:
            return runs_own_tests
        return all(any(test.startswith(note) for test in failed) for note in notes)

    @property
    def _notes(self) -> Path:
        return self.folder / "failed-scripts"

    def _new_packages(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Each manifest that the base lacks, with its scripts."""
        for parent, folders, _ in os.walk(self.context.folder):
            folders[:] = [name for name in folders if is_own(f"{name}/")]
            file = Path(parent, "package.json")
            path = str(file.relative_to(self.context.folder))
            is_new = path not in self.runner.pinned and file.is_file()
            if is_new and (scripts := scripts_in(file.read_text("utf-8-sig", errors="replace"))):
                yield path, scripts

    def _noting(self, manifest: str, scripts: dict[str, str]) -> dict[str, str]:
        """A script that runs tests notes how their ids begin. Any other notes what no id begins with."""
        folder = manifest.removesuffix("package.json")
        return {
            name: self._trap(folder if runs_tests(name, scripts) else f"{manifest}: {name}") + text
            for name, text in scripts.items()
            if text.strip()
        }

    def _trap(self, note: str) -> str:
        """Not a wrapper, since a package manager may append arguments to the script."""
        action = f"{{ test $? = 0 || echo {shlex.quote(note)}; }} >> {shlex.quote(str(self._notes))}"
        return f"trap {shlex.quote(action)} EXIT 2>/dev/null; "
