"""Runs a red script a second time, to find out whether its failed tests are all that failed.

A script's steps share one exit status, so a known failure could otherwise excuse a new one in another step.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from .....compiler.plan import Command
from ....context.job_context import JobContext
from ....model.jobs import CheckCommand, Checked
from ...toolkit.report import Report
from ...toolkit.tree import is_own
from .commands import TEST_RUNNER, runs_tests, scripts_in
from .reports import NodeReport

_TESTS_THEN_MORE = re.compile(rf"(?P<tests>(?:{TEST_RUNNER.pattern})(?:>&|[^;&|])*)&&")


def second_run(command: CheckCommand, context: JobContext) -> Report | None:
    if len(command.pinned) > 1:
        return PackageScriptsReport(command, context)
    if not command.junit and _TESTS_THEN_MORE.search(str(command.command)):
        return LaterStepsReport(command, context)
    return None


class LaterStepsReport(NodeReport):
    """Makes a script such as `jest && tsc` go on after its tests have failed."""

    def prepare(self) -> Command:
        script = _TESTS_THEN_MORE.sub(r"\g<tests>;", str(super().prepare()))
        marker = shlex.quote(str(self.folder / "failed"))
        return f"( {script}\n) || {{ touch {marker}; exit 1; }}"

    def collect(self) -> None:
        super().collect()
        last_step = str(self.check_command.command).rpartition("&&")[2]
        if (self.folder / "failed").exists() and not TEST_RUNNER.search(last_step):
            self.add("package.json", "(a step after the tests)", "broken")

    def combine(self, first: Checked, second: Checked) -> Checked:
        """This run ignores how the tests exit, so it can add failures but never make a pass."""
        if second.passed or second.tests == first.tests:
            return first
        return replace(second, output=f"{first.output}\n\n{second.output}", flaky=first.flaky)


class PackageScriptsReport(NodeReport):
    """Makes each script of a monorepo write a note if it fails.

    Some tools behave differently with an altered script, so the first run goes without the notes.
    """

    def pinned(self) -> dict[str, str]:
        manifests = {path: json.loads(scripts) for path, scripts in super().pinned().items()}
        manifests.update(self._new_packages())
        return {path: json.dumps(self._with_traps(path, scripts)) for path, scripts in manifests.items()}

    def collect(self) -> None:
        super().collect()
        if not self._tests_explain_failure():
            self.cut_short = True

    def _tests_explain_failure(self) -> bool:
        runs_own_tests = bool(TEST_RUNNER.search(str(self.check_command.command)))
        if not self._notes_file.exists():  # No script ran, or its shell lacks `trap`, as Yarn's does.
            return runs_own_tests and not self.check_command.partial
        notes = self._notes_file.read_text("utf-8").splitlines()
        if not notes:
            return runs_own_tests
        failed = self.failed

        def has_failed_test(note: str) -> bool:
            return any(test.startswith(note) for test in failed)

        return all(map(has_failed_test, notes))

    @property
    def _notes_file(self) -> Path:
        return self.folder / "failed-scripts"

    def _new_packages(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Yields each manifest that the base lacks, with its scripts."""
        for parent, folders, _ in os.walk(self.context.folder):
            folders[:] = [name for name in folders if is_own(f"{name}/", ("node_modules",))]
            file = Path(parent, "package.json")
            path = str(file.relative_to(self.context.folder))
            if path in self.check_command.pinned or not file.is_file():
                continue
            if scripts := scripts_in(file.read_text("utf-8-sig", errors="replace")):
                yield path, scripts

    def _with_traps(self, manifest: str, scripts: dict[str, str]) -> dict[str, str]:
        """A test script's note is the start of its tests' ids. Another script's note matches no id."""
        folder = manifest.removesuffix("package.json")
        trapped: dict[str, str] = {}
        for name, text in scripts.items():
            if text.strip():
                note = folder if runs_tests(name, scripts) else f"{manifest}: {name}"
                trapped[name] = self._trap(note) + text
        return trapped

    def _trap(self, note: str) -> str:
        """A wrapper would not do, because a package manager may append arguments to the script."""
        action = f"{{ test $? = 0 || echo {shlex.quote(note)}; }} >> {shlex.quote(str(self._notes_file))}"
        return f"trap {shlex.quote(action)} EXIT 2>/dev/null; "
