"""Times tasks by a stand-in agent, each isolated, measured and merged, with the default settings."""

import shutil

from . import bernstein, inputs
from .table import Result, faster, growth, time
from .timing import Figure, race

# Bernstein 3.23 on two cores, as this row times it. 30 s of it is waiting, on any machine.
BERNSTEIN = Figure(38)
WORKTREE = "git worktree add --quiet --detach ../tree && ls ../tree && git worktree remove ../tree"


def agents(project):
    inputs.source_files(project, 200)
    (ours,) = race(writing(project, 12, workers=3))
    peer, theirs = "Bernstein, not run here,", BERNSTEIN
    if bernstein.PROGRAM:
        other = project.another("bernstein")
        inputs.source_files(other, 200)
        # Only its time counts: the CPU and memory of its detached servers are not measured.
        peer, theirs = "Bernstein", Figure(bernstein.writing(other, 12).run().seconds)
    notes = "Bernstein starts at most two agents in 10 s"
    yield Result("12 tasks, isolated and merged", ours, faster(ours, 30, peer, theirs), notes)


def many_agents(project):
    trials = (writing(project.another(str(count)), count) for count in (50, 500))
    yield growth("500 tasks, isolated and merged", *race(*trials, rounds=1, warm_up=False))


def big_repository(project):
    """A task's cycle is what it adds to a run with one worker."""
    small = project.another("small")
    inputs.source_files(small, 2000)
    inputs.source_files(project, 20_000)
    one, eleven, tenth = writing(project, 1), writing(project, 11, workers=1), writing(small, 11, workers=1)
    worktree = project.trial(["sh", "-c", WORKTREE], lambda output: "src" in output.split())
    first = one.run()
    one, eleven, tenth, peer = race(one, eleven, tenth, worktree, rounds=3, warm_up=False)
    cycle = Figure((eleven.seconds - one.seconds) / 10, (eleven.cpu - one.cpu) / 10, eleven.megabytes)
    goal = faster(cycle, 2, "`git worktree add` and `remove`", peer)
    notes = f"a run of one task {time(one.seconds)}, and the first time {time(first.seconds)}"
    yield Result("each task, among 20,000 files", cycle, goal, notes)
    yield growth("11 tasks among 20,000 files", tenth, eleven)


def slow_gate(project):
    trial = writing(project, 12, workers=12, gates=[{"run": "sleep 2"}])
    (ours,) = race(trial, rounds=3, warm_up=False)
    goal = faster(ours, 3, "one check for each", Figure(12 * 2))
    yield Result("12 tasks that finish together, and a gate of 2 s", ours, goal, "one check 2 s")


def long_history(project):
    inputs.history(project, 50_000)
    later = writing(project, 1)
    first = project.live(
        "write1", 1, files=1, before=lambda: shutil.rmtree(project.state, ignore_errors=True)
    )
    first, later = race(first, later, rounds=3, warm_up=False)
    yield Result("a run of one task, on 50,000 commits", later, notes=f"the first time {time(first.seconds)}")


def writing(project, count, workers=8, **keys):
    project.spec(f"blueprints/write{count}", {"stages": inputs.writers(project.rng, count, **keys)})
    project.commit()
    return project.live(f"write{count}", count, workers=workers, files=count)


ROWS = (agents, many_agents, big_repository, slow_gate, long_history)
