"""Finds out whether the result needs the user's untracked files, which stay off the branch."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from ...compiler.text.wording import command_line
from ..model import verdict
from ..model.events import Unverified
from ..model.jobs import Checked
from . import checks
from .merges import commit_without
from .rule_context import RuleContext, ask_all


def unverified_reasons(context: RuleContext, gates: Iterable[checks.BoundGate]) -> list[Unverified]:
    """Runs each final `run` gate again, on the tree that a clone of the branch would have."""
    run = context.run
    untracked = [path for path in run.base.repo_info.untracked if path not in run.changes.files]
    if not untracked or not run.landed:
        return []
    reasons = ask_all(lambda bound: _needed_files_reason(context, bound, untracked), gates)
    return list(dict.fromkeys(reason for reason in reasons if reason))


def _needed_files_reason(
    context: RuleContext, bound: checks.BoundGate, untracked: Sequence[str]
) -> Unverified | None:
    tip = context.run.tip
    with_all = checks.run_check(context, bound, tip)

    def outcome_without(paths: Sequence[str]) -> Checked:
        return checks.run_check(context, bound, commit_without(context, tip, paths))

    def breaks_without(paths: Sequence[str]) -> bool:
        return bool(paths) and _is_worse(outcome_without(paths), with_all)

    if not breaks_without(untracked):
        return None

    # A failure usually names the file that it lacks, and then one more check settles it.
    named = _mentioned(untracked, outcome_without(untracked))
    if named and not breaks_without([path for path in untracked if path not in named]):
        return verdict.needs_untracked(bound.gate.name, named)

    # Otherwise take out more and more files. The first one whose loss breaks the gate is needed.
    first = bisect_left(range(len(untracked)), True, key=lambda last: breaks_without(untracked[: last + 1]))
    return verdict.needs_untracked(bound.gate.name, [untracked[first]])


def _is_worse(outcome: Checked, with_all: Checked) -> bool:
    """A test that is gone does not count, because it may have been in an untracked file itself."""
    if with_all.passed and not outcome.passed:
        return True
    if outcome.unexplained and not with_all.unexplained:
        return True
    if set(outcome.failing_tests) - set(with_all.failing_tests):
        return True
    before, now = with_all.tests or {}, outcome.tests or {}
    return any(state == "skipped" and before.get(test) == "passed" for test, state in now.items())


def _mentioned(paths: Sequence[str], outcome: Checked) -> list[str]:
    text = "\n".join([*map(command_line, outcome.commands), outcome.output])
    by_name = [path for path in paths if PurePosixPath(path).name in text]
    # An import names a module without its file's extension.
    return by_name or [path for path in paths if PurePosixPath(path).stem in text]
