"""Finds out whether the result needs the user's untracked files, which stay off the branch."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from ...compiler.wording import command_line
from ..model import verdict
from ..model.events import Unverified
from ..model.jobs import Checked
from . import checks, suites
from .merges import without
from .rule_context import RuleContext, ask_all


def doubts(context: RuleContext, bound: Iterable[checks.Bound]) -> list[Unverified]:
    """Runs each final `run` gate again, on the tree that a clone of the branch would have."""
    run = context.run
    untracked = [path for path in run.base.survey.untracked if path not in run.changes.files]
    if not untracked or not run.landed:
        return []
    found = ask_all(lambda gate: _doubt(context, gate, untracked), bound)
    return list(dict.fromkeys(filter(None, found)))


def _doubt(context: RuleContext, bound: checks.Bound, untracked: Sequence[str]) -> Unverified | None:
    gate, check = bound
    with_all = checks.result_of(context, gate, check, context.run.tip)

    def result_without(paths: Sequence[str]) -> Checked:
        return checks.result_of(context, gate, check, without(context, context.run.tip, paths))

    def breaks_without(paths: Sequence[str]) -> bool:
        return bool(paths) and _is_worse(result_without(paths), with_all)

    if not breaks_without(untracked):
        return None

    # A failure usually names the file that it lacks, and then one more check settles it.
    named = _mentioned(untracked, result_without(untracked))
    if named and not breaks_without([path for path in untracked if path not in named]):
        return verdict.needs_untracked(gate.name, named)

    # Otherwise take out more and more files. The first one whose loss breaks the gate is needed.
    first = bisect_left(range(len(untracked)), True, key=lambda last: breaks_without(untracked[: last + 1]))
    return verdict.needs_untracked(gate.name, [untracked[first]])


def _is_worse(result: Checked, with_all: Checked) -> bool:
    """A test that is gone does not count, because it may have been in an untracked file itself."""
    if with_all.passed and not result.passed:
        return True
    if result.unexplained and not with_all.unexplained:
        return True
    if set(suites.failing(result)) - set(suites.failing(with_all)):
        return True
    before = with_all.tests or {}
    skipped = [test for test, state in (result.tests or {}).items() if state == "skipped"]
    return any(before.get(test) == "passed" for test in skipped)


def _mentioned(paths: Sequence[str], result: Checked) -> list[str]:
    text = "\n".join([*map(command_line, result.commands), result.output])
    by_name = [path for path in paths if PurePosixPath(path).name in text]
    # An import names a module without its file's extension.
    return by_name or [path for path in paths if PurePosixPath(path).stem in text]
