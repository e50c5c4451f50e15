"""A `run` gate on one tree."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from ...compiler.plan import Command
from ...compiler.wording import command_line
from ..discovery import discover
from ..discovery.locks import digest
from ..jobs import Check, Checked, CheckJob, Failure, Runner, TestState, packed
from ..processes.process import with_output
from ..secrets import mask
from ..site import Site
from .confined import run_confined
from .environment import first_on_path
from .imports import own_environment
from .pinned import restore
from .reports import inquest_for, report_for
from .reports.later_steps import LaterSteps, has_later_steps
from .reports.report import UNREADABLE, Report, with_tests

_NOT_SOURCE = ("node_modules", "target", "venv", "__pycache__")
_NO_REPLAY = {"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true"}
"""A pass that Turbo, Nx or Lerna takes from a cache says nothing of this tree."""
_UNREPORTED = "(tests that do not report)"


async def run_check(job: CheckJob, site: Site) -> Checked:
    runners = job.check.runners or _found_here(job.check, site)
    if problem := await _install_changed(runners, site, job.check.timeout):
        return replace(_failed(problem, None), commands=tuple(_masked(it.command) for it in runners))
    results = [await _with_reruns(localised(runner, site), job.check, site) for runner in runners]
    combined = Checked(
        passed=all(result.passed for result in results) if results else None,
        commands=tuple(_masked(runner.command) for runner in runners),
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


def _found_here(check: Check, site: Site) -> tuple[Runner, ...]:
    if check.find is None:
        return ()
    paths: list[str] = []
    for parent, folders, names in os.walk(site.folder):
        folders[:] = [name for name in folders if name not in _NOT_SOURCE and not name.startswith(".")]
        files = (Path(parent, name) for name in names)
        paths += [str(file.relative_to(site.folder)) for file in files if file.is_file()]
    found = discover(paths, lambda path: (site.folder / path).read_bytes(), site.user_root)
    return found.get(check.find, ())


async def _install_changed(runners: Iterable[Runner], site: Site, timeout: float) -> str | None:
    """In a subfolder, checkouts have the user's packages, which fit only the base's lock file."""
    locks = () if site.workspace.setup is not None else (lock for it in runners for lock in it.locks)
    for lock in dict.fromkeys(locks):
        file = site.folder / lock.path
        if lock.install and file.is_file() and digest(file.read_bytes()) != lock.digest:
            site.log.write(f"$ {lock.install}\n")
            if failure := await run_confined(lock.install, site, {"CI": "1"}, timeout, within=lock.folder):
                return f"`{lock.install}` could not install from {lock.path}. {failure.detail}"
    return None


def localised(runner: Runner, site: Site) -> Runner:
    """Where setup gave the checkout an interpreter of its own, a found command uses that one."""
    program, python = runner.command[0], _own_python(runner, site)
    if not (runner.tool and Path(program).name.startswith("python") and python):
        return runner
    probe = runner.probe and runner.probe.replace(shlex.quote(program), shlex.quote(python))
    return replace(runner, command=(python, *runner.command[1:]), probe=probe)


def _own_python(runner: Runner, site: Site) -> str | None:
    beside = site.folder / runner.folder / ".venv"
    # A lock file need not hold the test runner, which the user then has elsewhere.
    lacks_runner = runner.tool == "pytest" and not (beside / "bin/pytest").exists()
    if runner.folder and (beside / "bin/python").exists() and not lacks_runner:
        return str(beside / "bin/python")
    return "python" if own_environment(site) else None


def variables(runner: Runner, site: Site) -> dict[str, str]:
    return runner.env | first_on_path(*(site.folder / folder for folder in runner.programs))


async def _with_reruns(runner: Runner, check: Check, site: Site) -> Checked:
    """The best of its tries, since a test that is known to fail keeps every one of them red."""
    first = best = await _once(runner, check, site, report_for(runner, site))
    for _ in range(check.reruns):
        if best.passed:
            break
        best = min(best, await _once(runner, check, site, report_for(runner, site)), key=_badness)
    result = replace(best, flaky=best is not first)
    if best.passed or best.unexplained:
        return result
    if not (inquest := inquest_for(runner, site)):
        if has_later_steps(runner):
            whole = await _once(runner, check, site, LaterSteps(runner, site))
            # That run ignores how the tests exit, so it can add failures but never make a pass.
            if not whole.passed and whole.tests != best.tests:
                return replace(whole, output=f"{result.output}\n\n{whole.output}", flaky=result.flaky)
        return result
    again = await _once(runner, check, site, inquest)
    differs = (again.tests, again.rows) != (best.tests, best.rows)
    return replace(result, unexplained=again.unexplained or differs)


def _badness(result: Checked) -> tuple[bool, bool, int]:
    states = [state for test in result.tests or () for state in result.states_of(test)]
    return not result.passed, result.unexplained, -states.count("passed")


async def _once(runner: Runner, check: Check, site: Site, report: Report | None) -> Checked:
    site.log.write(f"$ {command_line(runner.command)}\n")
    try:
        note = restore(replace(runner, pinned=report.pinned()) if report else runner, site.folder)
    except (ValueError, TypeError, IsADirectoryError) as error:
        return _failed(f"A file that the command comes from cannot be read: {error}", report)
    command = report.prepare() if report else runner.command
    watch = report.watch if report and report.BY_LINE else None
    env = _NO_REPLAY | variables(runner, site) | check.env
    env |= report.variables(os.environ | env) if report else {}
    failure = await run_confined(command, site, env, check.timeout, watch=watch, within=runner.folder)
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
    return Checked(passed=False, output=mask(output), report=packed({}) if report else None, unexplained=True)
