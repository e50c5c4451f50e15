"""Judges `run` gates. An outcome depends only on the tree and the rendered command, so askers share it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from ...compiler import globs
from ...compiler.errors import EvaluationError
from ...compiler.plan import Gate, RunGate
from ...compiler.text.wording import command_line, fenced
from ..model.events import GateResult, RedAtBase
from ..model.jobs import (
    Check,
    CheckCommand,
    Checked,
    CheckJob,
    Commit,
    FailureItem,
    Landing,
    Pick,
    failure_items,
)
from ..model.state import Run, Task
from . import keys, suites
from .failures import GateFailed
from .formatting import listing
from .merges import merge
from .ownership import expand_globs
from .rule_context import AttemptError, RuleContext, ask_all
from .scope import RunScope


class BoundGate(NamedTuple):
    """A `run` gate, with the check that its templates render to for one task or for the final tree."""

    gate: RunGate
    check: Check


class Baseline:
    """Runs the test suites on the base at once. Later checks compare with that, and the user is warned."""

    def __init__(self, context: RuleContext) -> None:
        self.context = context
        self.run = context.run

    def advance(self) -> None:
        ask_all(self._report_if_red, self._suites())

    def _suites(self) -> list[BoundGate]:
        """Returns the suites that will certainly run, and whose commands are known already."""
        plan = self.run.plan
        gates: list[tuple[Gate, str]] = []
        for stage in plan.stages.values():
            if not stage.when:
                gates += [(gate, stage.within) for gate in stage.gates]
        gates += [(gate, gate.within) for gate in plan.gates]

        found: list[BoundGate] = []
        for gate, within in gates:
            if isinstance(gate, RunGate) and gate.is_test_suite and not (gate.per_item or gate.when):
                with suppress(EvaluationError):
                    found.append(bind(gate, RunScope(self.run, within)))
        return distinct(bound for bound in found if bound.check.commands)

    def _report_if_red(self, bound: BoundGate) -> None:
        outcome = _trusted_outcome(self.context, bound, self.run.base.commit)
        if outcome.passed is False and bound.gate.name not in self.run.red_at_base:
            failing = outcome.failing_tests
            self.context.record(RedAtBase(bound.gate.name, failing, "" if failing else outcome.output))


def bind(gate: RunGate, scope: RunScope) -> BoundGate:
    repo_info = scope.run.base.repo_info
    if gate.command:
        junit = gate.junit and scope.render(gate.junit)
        locks = tuple(lock for lock in repo_info.other_locks if lock.install)
        commands = (CheckCommand(command=scope.command(gate.command), junit=junit, locks=locks),)
    else:
        commands = repo_info.found.get(gate.find or "", ())
    # If the base has no such command, the job looks for one in the tree that it checks.
    find = None if commands else gate.find
    env = scope.env(gate.env)
    return BoundGate(
        gate, Check(commands=commands, find=find, env=env, timeout=gate.timeout, reruns=gate.reruns)
    )


def bound_to(task: Task) -> list[BoundGate]:
    """Returns the `run` gates that applied to a task when it was cleared."""
    found: list[BoundGate] = []
    for index, check in task.checks.items():
        gate = task.stage.gates[index]
        assert isinstance(gate, RunGate)
        found.append(BoundGate(gate, check))
    return found


def distinct(gates: Iterable[BoundGate]) -> list[BoundGate]:
    unique = {keys.digest(bound.gate.name, bound.gate.known_failures, bound.check): bound for bound in gates}
    return list(unique.values())


def run_check(context: RuleContext, bound: BoundGate, commit: Commit, task: Task | None = None) -> Checked:
    def make_job(id: int) -> CheckJob:
        return CheckJob(id=id, check=bound.check, commit=commit.id)

    key = keys.check(bound.check, commit)
    return context.outcome(Checked, key, make_job, label=bound.gate.name, task=task)


def final_outcome(run: Run, gate: RunGate) -> Checked:
    """Returns the stored outcome of one of the plan's own gates. It must have run on the final tree."""
    check = bind(gate, RunScope(run)).check
    outcome = run.outcomes[keys.check(check, run.tip)]
    assert isinstance(outcome, Checked)
    return outcome


def judge_task(
    context: RuleContext,
    task: Task,
    gates: Iterable[BoundGate],
    before: Commit,
    after: Commit,
    retires: Sequence[str],
) -> list[GateResult]:
    results: list[GateResult] = []
    for bound in gates:
        # A red suite may need every item to turn green, so one item only must not make it worse.
        is_shared = task.is_item and not bound.gate.per_item
        results.append(judge(context, bound, after, task, retires, before if is_shared else None))
    return results


def judge(
    context: RuleContext,
    bound: BoundGate,
    commit: Commit,
    task: Task | None = None,
    retires: Sequence[str] = (),
    no_worse_than: Commit | None = None,
) -> GateResult:
    """Returns the gate's result on a commit, or raises `GateFailed` if the gate stops that commit."""
    run, gate = context.run, bound.gate
    outcome = _trusted_outcome(context, bound, commit, task)
    result = GateResult(name=gate.name, kind="run", passed=None, tree=commit.tree, commands=outcome.commands)
    if outcome.passed is None:
        return replace(result, detail=f"No {gate.find} command was found in this repository.")

    base = None if outcome.tests is None else _trusted_outcome(context, bound, run.base.commit)
    known_for_run = "base" if run.settings.known_failures else ()
    rules = suites.SuiteRules(base, (gate.known_failures, known_for_run), (*run.retired, *retires))
    suite = suites.assess(outcome, rules)
    result = replace(result, flaky=outcome.flaky, known_failures=suite.tolerated, retired=suite.retired)
    if suite.green:
        if not suite.is_empty:
            return replace(result, passed=True)
        if gate.find:
            return replace(result, detail="The command ran no test.")
    elif no_worse_than:
        earlier = _trusted_outcome(context, bound, no_worse_than)
        if suites.no_worse(outcome, earlier, rules):
            return replace(result, passed=False, detail="Red before this task too, and no worse for it.")

    detail = _failure_text(gate, outcome, suite)
    if outcome.tests is None and (gate.known_failures or known_for_run):
        detail += "\nNo failure of this gate can count as known: it has no `junit` report to tell them apart."
    result = replace(result, passed=False, detail=detail)
    raise GateFailed(result, keys.check(bound.check, commit), _failure_items(outcome, suite))


def check_fails_without_fix(context: RuleContext, bound: BoundGate, task: Task) -> None:
    """For `must_fail_before`: with only the task's changes to tests applied, the gate must be red."""
    assert task.change and task.attempt and task.attempt.onto
    run, gate, onto = context.run, bound.gate, task.attempt.onto
    patterns = expand_globs(run, RunScope.for_gates(run, task).render_all(gate.must_fail_before))
    tests = tuple(path for path in task.files if globs.matches(patterns, path))
    if not tests:
        where = ", ".join(gate.must_fail_before)
        detail = f"The gate {gate.name} wants a test that fails without the fix, in {where}."
        raise AttemptError("gate", detail, code="no_failing_test")

    only_tests = Landing(Pick(task.change.commit, tests), "Tests without their fix")
    unfixed = merge(context, onto, [only_tests], task).commits[0]
    outcome = _trusted_outcome(context, bound, unfixed, task)
    if outcome.passed is None or _has_new_failure(context, bound, outcome, onto):
        return
    raise AttemptError(
        "gate",
        f"The gate {gate.name} ran the changed tests without the rest of the change, and none of them "
        f"failed, so they do not show what was fixed:\n{listing(tests)}",
        code="no_failing_test",
        items=failure_items(tests),
        forget=[keys.check(bound.check, unfixed)],
    )


def _has_new_failure(context: RuleContext, bound: BoundGate, outcome: Checked, onto: Commit) -> bool:
    if outcome.passed:
        return False
    if outcome.tests is None:
        return True
    earlier = _trusted_outcome(context, bound, onto)
    # In a compiled language, a test of code that is not there yet fails before any report is written.
    fails_to_build = outcome.unexplained and not earlier.unexplained
    return fails_to_build or bool(suites.newly_red(outcome, earlier))


def _trusted_outcome(
    context: RuleContext, bound: BoundGate, commit: Commit, task: Task | None = None
) -> Checked:
    """Returns the check's outcome, once it is known that the sandbox did not cause a failure."""
    outcome = run_check(context, bound, commit, task)
    if outcome.home_hidden:
        _rule_out_hidden_home(context, bound)
    return outcome


def _rule_out_hidden_home(context: RuleContext, bound: BoundGate) -> None:
    """Only the base is ever run with the home folder open, because it holds no code from an agent."""
    gate, check = bound
    base = context.run.base.commit
    at_base = run_check(context, bound, base)
    if not at_base.home_hidden:
        return

    def make_job(id: int) -> CheckJob:
        return CheckJob(id=id, check=check, commit=base.id, red_tests=at_base.failing_tests)

    found = context.outcome(Checked, keys.check_with_home(check, base), make_job, label=gate.name)
    if found.obstacle:
        context.wait_for_user(
            f"The gate {gate.name} fails at the base, but only in the sandbox. {found.obstacle}"
        )


def _failure_text(gate: RunGate, outcome: Checked, suite: suites.SuiteResult) -> str:
    parts = [f"The gate {gate.name} failed."]
    for command in outcome.commands:
        parts.append(f"Command: {command_line(command)}")
    if suite.failing:
        parts.append(f"Failing tests:\n{listing(suite.failing)}")
    elif suite.tolerated and outcome.unexplained:
        parts.append("The tests that failed are known to, but they may not be all that failed.")
    if suite.missing:
        parts.append(
            f"Tests that ran at the base, and are now missing or skipped:\n{listing(suite.missing)}\n"
            "If one really has to go, answer `blocked` and say why, so that it can be retired."
        )
    elif suite.is_empty:
        parts.append("The command left no report with a test that ran.")
    if outcome.output:
        parts.append(fenced(outcome.output))
    return "\n".join(parts)


def _failure_items(outcome: Checked, suite: suites.SuiteResult) -> tuple[FailureItem, ...]:
    items = failure_items(suite.failing, "failing") + failure_items(suite.missing, "missing")
    if outcome.output and not items:
        return (FailureItem(outcome.output, "output"),)
    return items
