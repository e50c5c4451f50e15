"""Runs the commands of a `run` gate on one tree, and reads their results."""

import os
from pathlib import Path

from msgspec.structs import replace

from ...compiler.plan import Command
from ...compiler.text.wording import command_line
from ..context.job_context import JobContext
from ..ecosystems.discovery import discover, lock_digest
from ..ecosystems.packages import OUTPUT_FOLDERS, PACKAGE_FOLDERS
from ..ecosystems.pinned import restore
from ..ecosystems.reports import report_for, second_run_report
from ..ecosystems.table import ECOSYSTEMS, gather
from ..ecosystems.toolkit.report import UNREADABLE, Report, with_tests
from ..model.jobs import Check, CheckCommand, Checked, CheckJob, Failure, LockFile, TestState, pack_tests
from ..processes.masking import mask
from ..processes.process import with_output
from ..sandbox.environment import first_on_path
from ..sandbox.run import run_sandboxed

_NOT_SOURCE = PACKAGE_FOLDERS + OUTPUT_FOLDERS
_LANGUAGE_VARIABLES = dict(gather(lambda ecosystem: ecosystem.check_variables.items()))
_UNREPORTED = "(tests that do not report)"


async def run_check(job: CheckJob, context: JobContext) -> Checked:
    commands = job.check.commands or _find_in_checkout(job.check, context)
    shown = tuple(_masked(command.command) for command in commands)
    if problem := await _install_changed_locks(commands, context, job.check.timeout):
        return replace(_failed(problem, None), commands=shown)
    results: list[Checked] = []
    for command in commands:
        results.append(await _run_with_reruns(adapted_to_checkout(command, context), job.check, context))
    return replace(_combine(results), commands=shown)


def adapted_to_checkout(command: CheckCommand, context: JobContext) -> CheckCommand:
    for ecosystem in ECOSYSTEMS:
        if ecosystem.adapt_command:
            command = ecosystem.adapt_command(command, context)
    return command


def check_variables(command: CheckCommand, context: JobContext) -> dict[str, str]:
    return command.env | first_on_path(*(context.folder / folder for folder in command.programs))


def _combine(results: list[Checked]) -> Checked:
    unreported: list[str] = []
    rows: dict[str, list[TestState]] = {}
    for result in results:
        unreported += result.unreported
        for test in result.tests or ():
            rows.setdefault(test, []).extend(result.states_of(test))
    combined = Checked(
        passed=all(result.passed for result in results) if results else None,
        output="\n\n".join(result.output for result in results if result.output),
        unexplained=any(result.unexplained for result in results),
        flaky=any(result.flaky for result in results),
        unreported=tuple(unreported),
    )
    if all(result.report is None for result in results):
        return combined
    return with_tests(combined, rows)


def _masked(command: Command) -> Command:
    return mask(command) if isinstance(command, str) else tuple(map(mask, command))


def _find_in_checkout(check: Check, context: JobContext) -> tuple[CheckCommand, ...]:
    """The base had no such command, but a task may have added one."""
    if check.find is None:
        return ()
    paths: list[str] = []
    for parent, folders, names in os.walk(context.folder):
        folders[:] = [name for name in folders if name not in _NOT_SOURCE and not name.startswith(".")]
        for name in names:
            file = Path(parent, name)
            if file.is_file():
                paths.append(str(file.relative_to(context.folder)))
    found = discover(paths, lambda path: (context.folder / path).read_bytes(), context.user_root)
    return found.get(check.find, ())


async def _install_changed_locks(
    commands: tuple[CheckCommand, ...], context: JobContext, timeout: float
) -> str | None:
    """In a subfolder, a checkout has the user's packages, which fit only the base's lock file."""
    if context.workspace.setup is not None:
        return None
    locks: list[LockFile] = []
    for command in commands:
        locks += command.locks
    for lock in dict.fromkeys(locks):
        file = context.folder / lock.path
        if lock.install and file.is_file() and lock_digest(file.read_bytes()) != lock.digest:
            context.log.write(f"$ {lock.install}\n")
            failure = await run_sandboxed(lock.install, context, {"CI": "1"}, timeout, within=lock.folder)
            if failure:
                return f"`{lock.install}` could not install from {lock.path}. {failure.detail}"
    return None


async def _run_with_reruns(command: CheckCommand, check: Check, context: JobContext) -> Checked:
    """Returns the best try and not the last, because a test that is known to fail keeps every try red."""
    best = await _run_once(command, check, context, report_for(command, context))
    for _ in range(check.reruns):
        if best.passed:
            break
        rerun = await _run_once(command, check, context, report_for(command, context))
        if _badness(rerun) < _badness(best):
            best = replace(rerun, flaky=True)
    if best.passed or best.unexplained:
        return best
    report = second_run_report(command, context)
    if report is None:
        return best
    return report.combine(best, await _run_once(command, check, context, report))


def _badness(result: Checked) -> tuple[bool, bool, int]:
    passes = sum(result.states_of(test).count("passed") for test in result.tests or ())
    return not result.passed, result.unexplained, -passes


async def _run_once(
    command: CheckCommand, check: Check, context: JobContext, report: Report | None
) -> Checked:
    context.log.write(f"$ {command_line(command.command)}\n")
    try:
        pinned = report.pinned() if report else command.pinned
        note = restore(replace(command, pinned=pinned), context.folder)
    except (ValueError, TypeError, IsADirectoryError) as error:
        return _failed(f"A file that the command comes from cannot be read: {error}", report)

    prepared = command.command
    env = _LANGUAGE_VARIABLES | check_variables(command, context) | check.env
    if report:
        prepared = report.prepare()
        env |= report.variables(os.environ | env)
    watch = report.watch if report and report.reads_output else None
    failure = await run_sandboxed(prepared, context, env, check.timeout, watch=watch, within=command.folder)
    if failure and note:
        failure = with_output(failure, note)
    if report:
        return _read_report(report, failure)
    return _failed(failure.detail, None) if failure else Checked(passed=True)


def _read_report(report: Report, failure: Failure | None) -> Checked:
    """We do not trust the exit status alone, because the code under test can choose it."""
    try:
        report.collect()
    except UNREADABLE as error:
        ending = failure.detail if failure else "It exited with status 0."
        return _failed(f"{ending}\nIts test report cannot be read: {error}.", report)
    failed = report.failed
    if report.check_command.partial:
        # The tests that do not report count as one, so that an empty report is not taken for an empty suite.
        report.add(".", _UNREPORTED, "failed" if failure and not failed else "passed")
    if not (failure or failed):
        return with_tests(Checked(passed=True, unreported=report.unreported), report.rows)
    names = ", ".join(failed[:20])
    output = failure.detail if failure else f"It exited with status 0, but its report has failures: {names}."
    timed_out = failure is not None and failure.category == "timeout"
    unexplained = report.cut_short or timed_out or not failed
    checked = Checked(passed=False, output=output, unexplained=unexplained, unreported=report.unreported)
    return with_tests(checked, report.rows)


def _failed(output: str, report: Report | None) -> Checked:
    """Returns a failure that no test explains."""
    tests = pack_tests({}) if report else None
    return Checked(passed=False, output=mask(output), report=tests, unexplained=True)
