"""`run` gates. A result depends on the tree and the rendered command alone, so all who ask share it."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ...compiler import globs
from ...compiler.errors import EvaluationError
from ...compiler.plan import RunGate
from ...compiler.wording import command_line, fenced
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
from . import suites
from .formatting import listing
from .merges import merge
from .ownership import expand_globs
from .rule_context import AttemptError, RuleContext, ask_all, job_key
from .scope import RunScope

Bound = tuple[RunGate, Check]


class GateFailed(AttemptError):
    def __init__(self, result: GateResult, key: str, items: Iterable[FailureItem]) -> None:
        super().__init__(
            "gate",
            result.detail,
            code="gate_failed",
            items=[FailureItem(result.name, "gate"), *items],
            spent=[key],
        )
        self.result = result


class Baseline:
    """Runs the suites on the base at once: later checks compare with it, and the user hears what is red."""

    def __init__(self, context: RuleContext) -> None:
        self.context, self.run = context, context.run

    def advance(self) -> None:
        plan = self.run.plan
        scoped = [
            (gate, stage.within) for stage in plan.stages.values() if not stage.when for gate in stage.gates
        ]
        for_all = [(gate, gate.within) for gate in plan.gates]
        gates = ((gate, within) for gate, within in scoped + for_all if isinstance(gate, RunGate))
        ask_all(self._report, distinct(filter(None, (self._suite(*gate) for gate in gates))))

    def _suite(self, gate: RunGate, within: str) -> Bound | None:
        if gate.per_item or gate.when or not (gate.junit or gate.find == "tests"):
            return None
        try:
            check = bind(gate, RunScope(self.run, within))
        except EvaluationError:
            return None
        return (gate, check) if check.runners else None

    def _report(self, bound: Bound) -> None:
        gate, check = bound
        result = checked(self.context, gate, check, self.run.base.commit)
        if result.passed is False and gate.name not in self.run.red_at_base:
            failing = suites.failing(result)
            self.context.record(RedAtBase(gate.name, failing, "" if failing else result.output))


def bind(gate: RunGate, scope: RunScope) -> Check:
    if gate.command:
        junit = gate.junit and scope.render(gate.junit)
        locks = tuple(lock for lock in scope.run.base.survey.other_locks if lock.install)
        runners = (CheckCommand(command=scope.command(gate.command), junit=junit, locks=locks),)
    else:
        runners = scope.run.base.survey.found.get(gate.find or "", ())
    find = None if runners else gate.find
    return Check(
        runners=runners, find=find, env=scope.env(gate.env), timeout=gate.timeout, reruns=gate.reruns
    )


def bound_to(task: Task) -> list[Bound]:
    gates = ((task.stage.gates[at], check) for at, check in task.checks.items())
    return [(gate, check) for gate, check in gates if isinstance(gate, RunGate)]


def distinct(bound: Iterable[Bound]) -> list[Bound]:
    keyed = {job_key("gate", gate.name, gate.known_failures, check): (gate, check) for gate, check in bound}
    return list(keyed.values())


def checked(
    context: RuleContext, gate: RunGate, check: Check, commit: Commit, task: Task | None = None
) -> Checked:
    """The check's result, once it is known that a failure is not the sandbox's doing."""
    result = result_of(context, gate, check, commit, task)
    if result.home_hidden:
        _rule_out_hidden_home(context, gate, check)
    return result


def _rule_out_hidden_home(context: RuleContext, gate: RunGate, check: Check) -> None:
    """Only the base is ever run with the home folder open, because it holds no code of an agent's."""
    base = context.run.base.commit
    at_base = result_of(context, gate, check, base)
    if not at_base.home_hidden:
        return

    def make(id: int) -> CheckJob:
        return CheckJob(id=id, check=check, commit=base.id, red_tests=suites.failing(at_base))

    found = context.outcome(Checked, job_key("home", base.tree, check), make, label=gate.name)
    if found.obstacle:
        context.wait_for_user(
            f"The gate {gate.name} fails at the base, but only in the sandbox. {found.obstacle}"
        )


def result_of(
    context: RuleContext, gate: RunGate, check: Check, commit: Commit, task: Task | None = None
) -> Checked:
    def make(id: int) -> CheckJob:
        return CheckJob(id=id, check=check, commit=commit.id)

    return context.outcome(Checked, _key(check, commit), make, label=gate.name, task=task)


def judge_task(
    context: RuleContext,
    task: Task,
    bound: Sequence[Bound],
    before: Commit,
    after: Commit,
    retires: Sequence[str],
) -> list[GateResult]:
    """A red suite may need every item to turn green, so an item must only not make a shared gate worse."""
    return [
        judge(
            context, gate, check, after, task, retires, before if task.is_item and not gate.per_item else None
        )
        for gate, check in bound
    ]


def judge(
    context: RuleContext,
    gate: RunGate,
    check: Check,
    commit: Commit,
    task: Task | None = None,
    retires: Sequence[str] = (),
    no_worse_than: Commit | None = None,
) -> GateResult:
    """Raises `GateFailed` where the gate stops the tree."""
    run = context.run
    outcome = checked(context, gate, check, commit, task)
    result = GateResult(name=gate.name, kind="run", passed=None, tree=commit.tree, commands=outcome.commands)
    if outcome.passed is None:
        return replace(result, detail=f"No {gate.find} command was found in this repository.")
    base = None if outcome.tests is None else checked(context, gate, check, run.base.commit)
    known = "base" if run.settings.known_failures else ()
    rules = suites.SuiteRules(base, (gate.known_failures, known), (*run.retired, *retires))
    standing = suites.assess(outcome, rules)
    result = replace(result, flaky=outcome.flaky, known_failures=standing.tolerated, retired=standing.retired)
    if standing.green:
        if standing.is_empty and gate.find:
            return replace(result, detail="The command ran no test.")
        if not standing.is_empty:
            return replace(result, passed=True)
    elif no_worse_than:
        earlier = checked(context, gate, check, no_worse_than)
        if suites.no_worse(outcome, earlier, rules):
            return replace(result, passed=False, detail="Red before this task too, and no worse for it.")
    detail = _evidence(gate, outcome, standing)
    if outcome.tests is None and (gate.known_failures or known):
        detail += "\nNo failure of this gate can count as known: it has no `junit` report to tell them apart."
    items = failure_items(standing.failing, "failing") + failure_items(standing.missing, "missing")
    if outcome.output and not items:
        items = failure_items([outcome.output], "output")
    raise GateFailed(replace(result, passed=False, detail=detail), _key(check, commit), items)


def fails_without_the_fix(context: RuleContext, gate: RunGate, check: Check, task: Task) -> None:
    assert task.change and task.attempt and task.attempt.onto
    patterns = expand_globs(
        context.run, RunScope.for_gates(context.run, task).render_all(gate.must_fail_before)
    )
    tests = tuple(path for path in task.files if globs.matches(patterns, path))
    if not tests:
        where = ", ".join(gate.must_fail_before)
        raise AttemptError(
            "gate",
            f"The gate {gate.name} wants a test that fails without the fix, in {where}.",
            code="no_failing_test",
        )
    onto = task.attempt.onto
    (unfixed,) = merge(
        context, onto, [Landing(Pick(task.change.commit, tests), "Tests without their fix")], task
    ).commits
    outcome = checked(context, gate, check, unfixed, task)
    if outcome.passed is None:
        return
    if outcome.passed or not (outcome.tests is None or _fails_anew(context, gate, check, outcome, onto)):
        raise AttemptError(
            "gate",
            f"The gate {gate.name} ran the changed tests without the rest of the change, and none of them "
            f"failed, so they do not show what was fixed:\n{listing(tests)}",
            code="no_failing_test",
            items=failure_items(tests),
            spent=[_key(check, unfixed)],
        )


def _fails_anew(context: RuleContext, gate: RunGate, check: Check, outcome: Checked, onto: Commit) -> bool:
    """In a compiled language, a test of what is not there yet fails before any report is written."""
    earlier = checked(context, gate, check, onto)
    newly_red = suites.newly_red(outcome, earlier)
    return bool(newly_red) or (outcome.unexplained and not earlier.unexplained)


def _key(check: Check, commit: Commit) -> str:
    return job_key("check", commit.tree, check)


def _evidence(gate: RunGate, outcome: Checked, standing: suites.SuiteResult) -> str:
    parts = [f"The gate {gate.name} failed.", *(f"Command: {command_line(it)}" for it in outcome.commands)]
    if standing.failing:
        parts.append(f"Failing tests:\n{listing(standing.failing)}")
    if standing.tolerated and outcome.unexplained and not standing.failing:
        parts.append("The tests that failed are known to, but they may not be all that failed.")
    if standing.missing:
        parts.append(
            f"Tests that ran at the base, and are now missing or skipped:\n{listing(standing.missing)}\n"
            "If one really has to go, answer `blocked` and say why, so that it can be retired."
        )
    elif standing.is_empty:
        parts.append("The command left no report with a test that ran.")
    return "\n".join([*parts, *([fenced(outcome.output)] if outcome.output else [])])


def final_outcome(run: Run, gate: RunGate) -> Checked:
    """Returns the stored outcome of one of the plan's own gates. It must have run on the final tree."""
    outcome = run.outcomes[_key(bind(gate, RunScope(run)), run.tip)]
    assert isinstance(outcome, Checked)
    return outcome
