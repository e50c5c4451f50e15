"""A `run` gate on one tree."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from ...compiler.plan import Command
from ...compiler.wording import command_line
from ..context.job_context import JobContext
from ..ecosystems.discovery import discover
from ..ecosystems.discovery.locks import digest
from ..ecosystems.pinned import restore
from ..ecosystems.python_imports import own_environment
from ..ecosystems.reports import report_for, second_run_report
from ..ecosystems.reports.later_steps import LaterSteps, has_later_steps
from ..ecosystems.reports.report import UNREADABLE, Report, with_tests
from ..model.jobs import Check, CheckCommand, Checked, CheckJob, Failure, TestState, pack_tests
from ..processes.masking import mask
from ..processes.process import with_output
from ..sandbox.environment import first_on_path
from ..sandbox.run import run_sandboxed

_NOT_SOURCE = ("node_modules", "target", "venv", "__pycache__")
_NO_REPLAY = {"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true"}
"""A pass that Turbo, Nx or Lerna takes from a cache says nothing of this tree."""
_UNREPORTED = "(tests that do not report)"


async def run_check(job: CheckJob, context: JobContext) -> Checked:
    runners = job.check.runners or _found_here(job.check, context)
    if problem := await _install_changed(runners, context, job.check.timeout):
        return replace(_failed(problem, None), commands=tuple(_masked(it.command) for it in runners))
    results = [
        await _with_reruns(with_checkout_python(check_command, context), job.check, context)
        for check_command in runners
    ]
    combined = Checked(
        passed=all(result.passed for result in results) if results else None,
        commands=tuple(_masked(check_command.command) for check_command in runners),
        output="\n\n".join(result.output for result in results if result.output),
        unexplained=any(result.unexplained for result in results),
        flaky=any(result.flaky for result in results),
        unreported=tuple(path for result in results for path in result.unreported),
    )
    if all(result.report is None for result in results):
        return combined
    rows: dict[str, list[TestState]] = {}
    for result in results:
        for test in result.tests or ():
            rows.setdefault(test, []).extend(result.states_of(test))
    return with_tests(combined, rows)


def _masked(command: Command) -> Command:
    return mask(command) if isinstance(command, str) else tuple(map(mask, command))


def _found_here(check: Check, context: JobContext) -> tuple[CheckCommand, ...]:
    if check.find is None:
        return ()
    paths: list[str] = []
    for parent, folders, names in os.walk(context.folder):
        folders[:] = [name for name in folders if name not in _NOT_SOURCE and not name.startswith(".")]
        files = (Path(parent, name) for name in names)
        paths += [str(file.relative_to(context.folder)) for file in files if file.is_file()]
    found = discover(paths, lambda path: (context.folder / path).read_bytes(), context.user_root)
    return found.get(check.find, ())


async def _install_changed(
    runners: Iterable[CheckCommand], context: JobContext, timeout: float
) -> str | None:
    """In a subfolder, checkouts have the user's packages, which fit only the base's lock file."""
    locks = () if context.workspace.setup is not None else (lock for it in runners for lock in it.locks)
    for lock in dict.fromkeys(locks):
        file = context.folder / lock.path
        if lock.install and file.is_file() and digest(file.read_bytes()) != lock.digest:
            context.log.write(f"$ {lock.install}\n")
            if failure := await run_sandboxed(
                lock.install, context, {"CI": "1"}, timeout, within=lock.folder
            ):
                return f"`{lock.install}` could not install from {lock.path}. {failure.detail}"
    return None


def with_checkout_python(check_command: CheckCommand, context: JobContext) -> CheckCommand:
    """Where setup gave the checkout an interpreter of its own, a found command uses that one."""
    program, python = check_command.command[0], _own_python(check_command, context)
    if not (check_command.tool and Path(program).name.startswith("python") and python):
        return check_command
    probe = check_command.probe and check_command.probe.replace(shlex.quote(program), shlex.quote(python))
    return replace(check_command, command=(python, *check_command.command[1:]), probe=probe)


def _own_python(check_command: CheckCommand, context: JobContext) -> str | None:
    beside = context.folder / check_command.folder / ".venv"
    # A lock file need not hold the test runner, which the user then has elsewhere.
    lacks_runner = check_command.tool == "pytest" and not (beside / "bin/pytest").exists()
    if check_command.folder and (beside / "bin/python").exists() and not lacks_runner:
        return str(beside / "bin/python")
    return "python" if own_environment(context) else None


def check_variables(check_command: CheckCommand, context: JobContext) -> dict[str, str]:
    return check_command.env | first_on_path(*(context.folder / folder for folder in check_command.programs))


async def _with_reruns(check_command: CheckCommand, check: Check, context: JobContext) -> Checked:
    """The best of its tries, since a test that is known to fail keeps every one of them red."""
    first = best = await _once(check_command, check, context, report_for(check_command, context))
    for _ in range(check.reruns):
        if best.passed:
            break
        best = min(
            best, await _once(check_command, check, context, report_for(check_command, context)), key=_badness
        )
    result = replace(best, flaky=best is not first)
    if best.passed or best.unexplained:
        return result
    if not (inquest := second_run_report(check_command, context)):
        if has_later_steps(check_command):
            whole = await _once(check_command, check, context, LaterSteps(check_command, context))
            # That run ignores how the tests exit, so it can add failures but never make a pass.
            if not whole.passed and whole.tests != best.tests:
                return replace(whole, output=f"{result.output}\n\n{whole.output}", flaky=result.flaky)
        return result
    again = await _once(check_command, check, context, inquest)
    differs = (again.tests, again.rows) != (best.tests, best.rows)
    return replace(result, unexplained=again.unexplained or differs)


def _badness(result: Checked) -> tuple[bool, bool, int]:
    states = [state for test in result.tests or () for state in result.states_of(test)]
    return not result.passed, result.unexplained, -states.count("passed")


async def _once(
    check_command: CheckCommand, check: Check, context: JobContext, report: Report | None
) -> Checked:
    context.log.write(f"$ {command_line(check_command.command)}\n")
    try:
        note = restore(
            replace(check_command, pinned=report.pinned()) if report else check_command, context.folder
        )
    except (ValueError, TypeError, IsADirectoryError) as error:
        return _failed(f"A file that the command comes from cannot be read: {error}", report)
    command = report.prepare() if report else check_command.command
    watch = report.watch if report and report.BY_LINE else None
    env = _NO_REPLAY | check_variables(check_command, context) | check.env
    env |= report.variables(os.environ | env) if report else {}
    failure = await run_sandboxed(
        command, context, env, check.timeout, watch=watch, within=check_command.folder
    )
    if failure and note:
        failure = with_output(failure, note)
    if report:
        return _by_report(report, failure)
    return _failed(failure.detail, None) if failure else Checked(passed=True)


def _by_report(report: Report, failure: Failure | None) -> Checked:
    """The exit status alone is not believed: code under test can choose it."""
    try:
        report.collect()
    except UNREADABLE as error:
        ending = failure.detail if failure else "It exited with status 0."
        return _failed(f"{ending}\nIts test report cannot be read: {error}.", report)
    failed = report.failed
    if report.runner.partial:
        # They count as one test, so that a report with no other is not taken for a suite that ran none.
        report.add(".", _UNREPORTED, "failed" if failure and not failed else "passed")
    if not (failure or failed):
        return with_tests(Checked(passed=True, unreported=report.unreported), report.rows)
    what = ", ".join(failed[:20])
    output = failure.detail if failure else f"It exited with status 0, but its report has failures: {what}."
    timed_out = bool(failure and failure.category == "timeout")
    unexplained = report.cut_short or timed_out or not failed
    checked = Checked(passed=False, output=output, unexplained=unexplained, unreported=report.unreported)
    return with_tests(checked, report.rows)


def _failed(output: str, report: Report | None) -> Checked:
    return Checked(
        passed=False, output=mask(output), report=pack_tests({}) if report else None, unexplained=True
    )
