"""Generated plans, mishaps, decisions and interruptions, and what must hold for all of them."""

import random
from collections import Counter
from itertools import combinations, cycle

import pytest
from engine_cases import APPROVAL, CLEAN, CRITIC, PATHS, cases, interruptions, orders
from hypothesis import HealthCheck, event, given, settings
from world import BLOCKED, World, item, plan_of, plans, says, stage, verdict, writes

from teamwright.runtime.model import events as e
from teamwright.runtime.model.jobs import Failure, Outage
from teamwright.runtime.model.owned_paths import holds
from teamwright.runtime.queries.bounds import bounds
from teamwright.runtime.queries.summary import summarise

COMMANDS = {"clean": lambda files: "bad" not in files.values()}
ENDED = ("passed", "failed", "cancelled")
MOST_STEPS = 5000
FAILED_CALLS = {
    "blocked": BLOCKED,
    "crash": {"failure": Failure("executor", "crash")},
    "rate limit": {"outage": Outage(kind="rate_limit", detail="")},
    "late rate limit": {"outage": Outage(kind="rate_limit", detail="", acted=True)},
    "login": {"outage": Outage(kind="login", detail="")},
}
quick = settings(deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])


def world_of(case):
    def turn(job):
        mishap = case.mishaps.get(world.calls().index(job))
        if mishap in FAILED_CALLS:
            return FAILED_CALLS[mishap]
        if job.role.name == "lead":
            return plans() if mishap else plans(*case.worklist)
        if job.role.name == "judge":
            return verdict({None: "pass", "replan": "replan"}.get(mishap, "fail"))
        if job.role.access == "read":
            return says(summary=f"job {job.id}")
        task = world.run.tasks[job.caller.task]
        paths = [path for path in PATHS if holds(task, path) != (mishap == "stray file")] or PATHS
        return writes({paths[job.id % len(paths)]: "bad" if mishap == "bad work" else f"job {job.id}"})

    world = World(case.plan, {"*": turn}, COMMANDS, limits=case.limits, **case.settings)
    return world


def play(world, order, interruptions, answers=()):
    """Takes the run to its end. A person answers each question, and resumes after each pause."""
    order, answers, finished = cycle(order), iter(answers), 0
    interruptions = dict(interruptions)
    for _ in range(MOST_STEPS):
        assert_limits_are_kept(world)
        if world.status in ENDED:
            return
        if action := interruptions.pop(finished, None):
            interrupt(world, action)
        elif world.status == "waiting":
            world.decide(next(answers, True))
        elif world.status == "paused":
            world.resume(max_agent_calls=None)
        else:
            pending = list(world.pending.values())
            assert pending, "The run is running, and waits for nothing."
            world.finish(pending[next(order) % len(pending)])
            finished += 1
    raise AssertionError("The run does not end.")


def interrupt(world, action):
    if action == "kill":
        world.resume()
    elif action == "kill and retry blocked":
        world.resume(retry_blocked=True)
    elif world.status == "running":
        world.tell(e.PauseAsked() if action == "pause" else e.CancelAsked())
    elif action == "cancel":
        world.journal.append((world.now, e.CancelAsked()))
        world.resume()


def events_in(world, kind=object):
    return [fact for _, fact in world.journal if isinstance(fact, kind)]


def assert_limits_are_kept(world):
    run, limits = world.run, world.run.settings.limits
    assert len(world.at_work()) <= run.settings.workers
    assert run.cycle <= limits.max_cycles
    assert limits.max_agent_calls is None or run.agent_calls <= limits.max_agent_calls
    assert all(task.retries_spent <= task.stage.retries + 1 for task in run.tasks.values())
    for one, other in combinations(run.working.values(), 2):
        assert not [path for path in PATHS if holds(one, path) and holds(other, path)]
    if run.status != "running":
        assert not world.pending and not run.running
        assert (world.files or {}) == world.commits[run.tip.id][1], "The branch lacks landed work."


def assert_pause_and_cancel_are_obeyed(world):
    paused = cancelled = False
    for fact in events_in(world):
        match fact:
            case e.PauseAsked():
                paused = True
            case e.Resumed():
                paused = False
            case e.CancelAsked():
                cancelled = True
            case e.AttemptStarted():
                assert not paused and not cancelled
            case e.JobStarted():
                assert not cancelled or fact.kind == "publish"
            case e.Landed():
                assert not cancelled
    assert (world.status == "cancelled") == cancelled
    if cancelled:
        assert not {task.state for task in summarise(world.run).tasks} & {"pending", "in_progress"}
        assert not world.run.waiting_for


def assert_no_finished_work_is_repeated(world):
    finished = set()
    for job in world.run.jobs.values():
        if job.started.key.startswith(("work/", "proposal/")):
            assert job.started.key not in finished
            if job.outcome and not job.outcome.outage:
                finished.add(job.started.key)


def assert_a_once_stage_acts_again_only_when_revived(world):
    run, may_have_acted = world.run, Counter()
    for job in run.jobs.values():
        if job.started.key.startswith("work/") and run.plan.stages[job.started.task.partition("/")[0]].once:
            outage = job.outcome and job.outcome.outage
            may_have_acted[job.started.task] += not outage or outage.acted
    revived = Counter(task for fact in events_in(world, e.Revived) for task in fact.tasks)
    assert all(count <= 1 + revived[task] for task, count in may_have_acted.items())


def assert_only_accepted_work_landed(world):
    run, parent = world.run, world.run.base.commit.id
    for task in run.landed:
        assert world.commits[task.commit.id][0] == parent, "Landed work was lost."
        before, after = world.commits[parent][1], world.commits[task.commit.id][1]
        assert all(holds(task, path) for path in after if after[path] != before.get(path))
        if CLEAN in task.stage.gates and not COMMANDS["clean"](after):
            assert task.is_item and not COMMANDS["clean"](before)
        parent = task.commit.id
    assert run.tip.id == parent
    for task in run.finished:
        passed = {gate.name for gate in task.gates if gate.passed}
        assert all(gate.name in passed for gate in task.stage.gates if gate in (CRITIC, APPROVAL))


def assert_the_result_is_earned(world):
    run = world.run
    assert run.status == "passed" or not run.verified
    if run.status == "passed":
        assert not run.working
        assert all(each.finished and each.stuck <= each.stage.max_stuck for each in run.stages.values())
        gates = [*run.plan.gates, *(gate for task in run.finished for gate in task.stage.gates)]
        if CLEAN in gates:
            assert run.verified
    if run.verified:
        assert COMMANDS["clean"](world.files or {})
        assert any(world.commits[job.commit][1] == (world.files or {}) for job in world.checks())


def retry_blocked(world):
    """Resumes with --retry-blocked, which must give every stuck task another chance."""
    stuck = [task.id for each in world.run.stages.values() for task in each.tasks if task.state == "stuck"]
    before = len(events_in(world, e.Revived))
    world.resume(retry_blocked=True)
    for id in stuck:
        (revived,) = events_in(world, e.Revived)[before:]
        assert id in revived.tasks or id.partition("/")[0] in revived.stages


@settings(quick, max_examples=250)
@given(cases)
def test_any_run_ends_and_keeps_its_promises(case):
    world = world_of(case)
    most_calls = bounds(case.plan, world.run.settings).max_agent_calls
    play(world, case.order, case.interruptions, case.answers)
    if not case.interruptions and all(case.answers) and not case.limits["max_agent_calls"]:
        assert world.run.agent_calls <= most_calls
    for _ in range(case.retries_blocked):
        if world.status != "cancelled":
            retry_blocked(world)
            play(world, case.order, {})

    assert_pause_and_cancel_are_obeyed(world)
    assert_no_finished_work_is_repeated(world)
    assert_a_once_stage_acts_again_only_when_revived(world)
    assert_only_accepted_work_landed(world)
    assert_the_result_is_earned(world)
    live = summarise(world.run)
    world.reopen(world.journal)
    assert summarise(world.run) == live

    # `--hypothesis-show-statistics` shows how many cases reach each event.
    for name in {type(fact).__name__ for fact in events_in(world)}:
        event(name)


def eventful_world():
    def build(job):
        name, attempt = job.caller.item["id"], job.caller.attempt
        return writes({f"{name}.txt": "bad" if name == "b" and attempt == 1 else f"{name}{job.caller.cycle}"})

    plan = plan_of(
        stage("plan", "lead"),
        stage("build", needs=["plan"], for_each="plan.tasks", gates=[CLEAN, CRITIC]),
        stage("review", "judge", needs=["build"], back_to=["plan"]),
        gates=[CLEAN],
    )
    script = {
        "plan": lambda job: plans(
            *(item(id, f"{id}.txt") for id in ("abc" if job.caller.cycle == 1 else "cd"))
        ),
        "coder:": build,
        "review": lambda job: verdict("fail" if job.caller.cycle == 1 else "pass"),
        "judge:": verdict("pass"),
    }
    return World(plan, script, COMMANDS, seed=7)


@pytest.mark.parametrize("seed", range(3))
def test_a_journal_cut_at_any_event_resumes_to_the_same_tree(seed):
    world = eventful_world().go()
    whole, files = world.journal, world.files
    assert files == {"a.txt": "a1", "b.txt": "b1", "c.txt": "c2", "d.txt": "d2"}
    for cut in range(1, len(whole)):
        world.reopen(whole[:cut])
        finished = {key for key in world.run.outcomes if key.startswith("work/")}
        world.random, world.branch = random.Random(seed), world.run.branch_tip
        world.tell(e.Resumed(world.run.settings)).go()
        again = [event.key for _, event in world.journal[cut:] if isinstance(event, e.JobStarted)]
        assert (world.status, world.files, len(world.run.landed)) == ("passed", files, 5)
        assert finished.isdisjoint(again)


@settings(quick, max_examples=60)
@given(orders, interruptions("kill", "pause", "kill and retry blocked"))
def test_pauses_and_kills_do_not_change_the_result(order, interruptions):
    world = eventful_world()
    play(world, order, interruptions)
    assert world.run.verified and len(world.run.landed) == 5
    assert world.files == {"a.txt": "a1", "b.txt": "b1", "c.txt": "c2", "d.txt": "d2"}
    assert_no_finished_work_is_repeated(world)
