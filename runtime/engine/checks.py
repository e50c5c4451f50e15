"""`run` gates. A result depends on the tree and the rendered command alone, so all who ask share it."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ...compiler import paths
from ...compiler.evaluation import EvaluationError
from ...compiler.plan import RunGate
from ...compiler.wording import command_line, fenced
from ..events import GateResult, RedAtBase
from ..jobs import Check, Checked, CheckJob, Commit, Landing, Pick, Runner
from ..state import Task
from . import suites
from .agenda import Agenda, Fault, key_of, together
from .merges import merge
from .ownership import globs
from .prose import listing
from .scope import Scope

Bound = tuple[RunGate, Check]


class RedGate(Fault):
    def __init__(self, result: GateResult, key: str) -> None:
        super().__init__("gate", result.detail, spent=[key])
        self.result = result


class Baseline:
    """Runs the suites on the base at once: later checks compare with it, and the user hears what is red."""

    def __init__(self, agenda: Agenda) -> None:
        self.agenda, self.run = agenda, agenda.run

    def advance(self) -> None:
        plan = self.run.plan
        scoped = [
            (gate, stage.within) for stage in plan.stages.values() if not stage.when for gate in stage.gates
        ]
        for_all = [(gate, gate.within) for gate in plan.gates]
        gates = ((gate, within) for gate, within in scoped + for_all if isinstance(gate, RunGate))
        together(self._report, distinct(filter(None, (self._suite(*gate) for gate in gates))))

    def _suite(self, gate: RunGate, within: str) -> Bound | None:
        if gate.per_item or gate.when or not (gate.junit or gate.find == "tests"):
            return None
        try:
            check = bind(gate, Scope(self.run, within))
        except EvaluationError:
            return None
        return (gate, check) if check.runners else None

    def _report(self, bound: Bound) -> None:
        gate, check = bound
        result = checked(self.agenda, gate, check, self.run.base.commit)
        if result.passed is False and gate.name not in self.run.red_at_base:
            failing = suites.failing(result)
            self.agenda.record(RedAtBase(gate.name, failing, "" if failing else result.output))


def bind(gate: RunGate, scope: Scope) -> Check:
    if gate.command:
        junit = gate.junit and scope.render(gate.junit)
        locks = tuple(lock for lock in scope.run.base.survey.other_locks if lock.install)
        runners = (Runner(command=scope.command(gate.command), junit=junit, locks=locks),)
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
    keyed = {key_of("gate", gate.name, gate.known_failures, check): (gate, check) for gate, check in bound}
    return list(keyed.values())


def checked(agenda: Agenda, gate: RunGate, check: Check, commit: Commit, task: Task | None = None) -> Checked:
    """The check's result, once it is known that a failure is not the sandbox's doing."""
    result = result_of(agenda, gate, check, commit, task)
    if result.home_hidden:
        _rule_out_hidden_home(agenda, gate, check)
    return result


def _rule_out_hidden_home(agenda: Agenda, gate: RunGate, check: Check) -> None:
    """Only the base is ever run with the home folder open, because it holds no code of an agent's."""
    base = agenda.run.base.commit
    at_base = result_of(agenda, gate, check, base)
    if not at_base.home_hidden:
        return

    def make(id: int) -> CheckJob:
        return CheckJob(id=id, check=check, commit=base.id, red_tests=suites.failing(at_base))

    found = agenda.outcome(Checked, key_of("home", base.tree, check), make, label=gate.name)
    if found.obstacle:
        agenda.wait_for_user(
            f"The gate {gate.name} fails at the base, but only in the sandbox. {found.obstacle}"
        )


def result_of(
    agenda: Agenda, gate: RunGate, check: Check, commit: Commit, task: Task | None = None
) -> Checked:
    def make(id: int) -> CheckJob:
        return CheckJob(id=id, check=check, commit=commit.id)

    return agenda.outcome(Checked, _key(check, commit), make, label=gate.name, task=task)


def judge_task(
    agenda: Agenda, task: Task, bound: Sequence[Bound], before: Commit, after: Commit, retires: Sequence[str]
) -> list[GateResult]:
    """A red suite may need every item to turn green, so an item must only not make a shared gate worse."""
    return [
        judge(
            agenda, gate, check, after, task, retires, before if task.is_item and not gate.per_item else None
        )
        for gate, check in bound
    ]


def judge(
    agenda: Agenda,
    gate: RunGate,
    check: Check,
    commit: Commit,
    task: Task | None = None,
    retires: Sequence[str] = (),
    no_worse_than: Commit | None = None,
) -> GateResult:
    """Raises `RedGate` where the gate stops the tree."""
    run = agenda.run
    outcome = checked(agenda, gate, check, commit, task)
    result = GateResult(name=gate.name, kind="run", passed=None, tree=commit.tree, commands=outcome.commands)
    if outcome.passed is None:
        return replace(result, detail=f"No {gate.find} command was found in this repository.")
    base = None if outcome.tests is None else checked(agenda, gate, check, run.base.commit)
    known = "base" if run.settings.known_failures else ()
    terms = suites.Terms(base, (gate.known_failures, known), (*run.retired, *retires))
    standing = suites.assess(outcome, terms)
    result = replace(result, flaky=outcome.flaky, known_failures=standing.tolerated, retired=standing.retired)
    if standing.green:
        if standing.is_empty and gate.find:
            return replace(result, detail="The command ran no test.")
        if not standing.is_empty:
            return replace(result, passed=True)
    elif no_worse_than:
        earlier = checked(agenda, gate, check, no_worse_than)
        if suites.no_worse(outcome, earlier, terms):
            return replace(result, passed=False, detail="Red before this task too, and no worse for it.")
    detail = _evidence(gate, outcome, standing)
    if outcome.tests is None and (gate.known_failures or known):
        detail += "\nNo failure of this gate can count as known: it has no `junit` report to tell them apart."
    raise RedGate(replace(result, passed=False, detail=detail), _key(check, commit))


def fails_without_the_fix(agenda: Agenda, gate: RunGate, check: Check, task: Task) -> None:
    assert task.change and task.attempt and task.attempt.onto
    patterns = globs(agenda.run, Scope.for_gates(agenda.run, task).render_all(gate.must_fail_before))
    tests = tuple(path for path in task.files if paths.matches(patterns, path))
    if not tests:
        where = ", ".join(gate.must_fail_before)
        raise Fault("gate", f"The gate {gate.name} wants a test that fails without the fix, in {where}.")
    onto = task.attempt.onto
    (unfixed,) = merge(
        agenda, onto, [Landing(Pick(task.change.commit, tests), "Tests without their fix")], task
    ).commits
    outcome = checked(agenda, gate, check, unfixed, task)
    if outcome.passed is None:
        return
    if outcome.passed or not (outcome.tests is None or _fails_anew(agenda, gate, check, outcome, onto)):
        raise Fault(
            "gate",
            f"The gate {gate.name} ran the changed tests without the rest of the change, and none of them "
            f"failed, so they do not show what was fixed:\n{listing(tests)}",
            spent=[_key(check, unfixed)],
        )


def _fails_anew(agenda: Agenda, gate: RunGate, check: Check, outcome: Checked, onto: Commit) -> bool:
    """In a compiled language, a test of what is not there yet fails before any report is written."""
    earlier = checked(agenda, gate, check, onto)
    newly_red = suites.newly_red(outcome, earlier)
    return bool(newly_red) or (outcome.unexplained and not earlier.unexplained)


def _key(check: Check, commit: Commit) -> str:
    return key_of("check", commit.tree, check)


def _evidence(gate: RunGate, outcome: Checked, standing: suites.Standing) -> str:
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
