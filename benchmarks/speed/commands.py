"""Journalled graphs of commands, beside LangGraph with its SQLite checkpointer."""

import json
import sys

from . import inputs
from .table import Result, faster, growth, time, within
from .timing import PEERS, PROGRAMS, race

CHAINS, LINKS = 4, 6


def chain(project):
    yield from _trues(project, "a chain of 200 `true`", inputs.chain(project.rng, [["true"]] * 200), 200, 1)


def fan(project):
    yield from _trues(project, "1,000 `true`, 8 at once", inputs.fan(project.rng, 1000), 1000, 8)


def sleeps(project):
    """Each round has a long sleep in another chain, so an engine that works in rounds waits for them all."""
    rng = project.rng
    longest = rng.sample([link % CHAINS for link in range(LINKS)], LINKS)
    chains = []
    for index in range(CHAINS):
        nominal = [1 if slow_chain == index else 0.1 for slow_chain in longest]
        chains.append([round(seconds * rng.uniform(0.9, 1.1), 3) for seconds in nominal])
    stages = []
    for durations in chains:
        stages += inputs.chain(rng, [["sleep", str(seconds)] for seconds in durations])
    ours, peer, default = race(*_contenders(project, stages, len(stages)), rounds=3, warm_up=False)
    job, goal = "24 uneven sleeps in 4 chains", faster(ours, 2, "LangGraph", peer)
    yield Result(job, ours, goal, _without_start_up(ours, peer))
    yield Result("the same", ours, within(ours, 1.2, "the critical path", max(map(sum, chains))))
    yield Result("the same, default settings", default)


def many_commands(project):
    def trial(name, stages, count):
        return bare_run(project.another(name), stages, count)

    small, large = (trial(f"fan{n}", inputs.fan(project.rng, n), n) for n in (1000, 10_000))
    yield growth("10,000 `true`, 8 at once", *race(small, large, rounds=1, warm_up=False))
    chains = (trial(f"chain{n}", inputs.chain(project.rng, [["true"]] * n), n) for n in (300, 3000))
    yield growth("a chain of 3,000 `true`", *race(*chains, rounds=1))


def bare_run(project, stages, tasks, **options):
    """Returns a trial without checkouts or a sandbox, which is how the peer runs its commands."""
    project.spec("blueprints/bare", {"stages": [stage | {"checkout": False} for stage in stages]})
    project.spec("teams/bare", {"executor": "stand-in", "workspace": {"sandbox": False}})
    project.commit()
    return project.live("bare", tasks, team="bare", **options)


def _trues(project, job, stages, count, at_once):
    bare, peer, default = _contenders(project, stages, count)
    argv = [sys.executable, PROGRAMS / "asyncio_commands.py", count, at_once]
    ours, peer, floor = race(bare, peer, project.trial(argv, lambda output: int(output) == count))
    notes = f"asyncio alone {time(floor.seconds)}. {_without_start_up(ours, peer)}"
    yield Result(job, ours, faster(ours, 2, "LangGraph", peer), notes)
    yield Result("the same, default settings", default.run(), notes="a checkout and a sandbox for each")


def _contenders(project, stages, tasks):
    """Returns three trials: Teamwright as bare as the peer, the peer, and Teamwright's defaults."""
    project.spec("blueprints/default", {"stages": stages})
    graph = project.write("../stages.json", json.dumps(stages))
    argv = [PEERS / "python", PROGRAMS / "langgraph_commands.py", graph]
    peer = project.trial(argv, lambda output: json.loads(output)["done"] == tasks)
    return bare_run(project, stages, tasks), peer, project.live("default", tasks)


def _without_start_up(*figures):
    ours, peer = (time(json.loads(figure.output)["elapsed"]) for figure in figures)
    return f"Without start-up {ours}, and LangGraph {peer}"


ROWS = (chain, fan, sleeps, many_commands)
