"""Kills random runs at random moments, resumes them, and counts what went wrong. Linux only.

Usage: python benchmarks/soak.py [RUNS] [SEED]
"""

import json
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/support"))

from scenes import stage
from scratch import LIVE, Project

from teamwright.runtime.model import events
from teamwright.runtime.storage.journal import Journal
from teamwright.runtime.storage.run_folders import Runs

SIGNALS = [signal.SIGKILL] * 4 + [signal.SIGTERM, signal.SIGINT]
PROBLEMS = (
    "runs lost",
    "changes doubled",
    "finished jobs repeated",
    "processes left",
    "user's files changed",
)


def write_specs(project, rng):
    """Each task appends one line to its own file, so a change that lands twice shows."""
    names = [f"t{n}" for n in range(rng.randint(3, 7))]
    gate = [{"run": "sleep 0.05"}]
    stages = []
    for index, name in enumerate(names):
        gates = gate if rng.randint(0, 1) else []
        needs = [earlier for earlier in names[:index] if rng.random() < 0.3]
        stages.append(stage(name, owns=[name], retries=0, gates=gates) | {"needs": needs})
    project.blueprint(*stages, gates=gate)
    daemon = "setsid sleep 600 > /dev/null 2>&1 &"
    turns = {}
    for name in names:
        background = daemon if rng.randint(0, 1) else ""
        command = f"{background} sleep {rng.random() / 5:.2f}; echo once >> {name}"
        turns[name] = {"sh": command, "handoff": {"files": [name]}}
    project.script(turns)
    return names


def survivors(project):
    """Returns the processes that still have this project's HOME after five seconds in which to end."""
    mark, deadline = f"HOME={project.env['HOME']}\0".encode(), time.monotonic() + 5
    while True:
        found = []
        for environ in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if mark in environ.read_bytes():
                    found.append(environ.parent.name)
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.05)


def repeated_work(project):
    """Counts the agent jobs that finished for a task which already had a finished one."""
    folder = Runs.of(project.root, project.folder / "state").find()
    with closing(Journal(folder.journal)) as journal:
        recorded = [entry.event for entry in journal.read_new()]
    task_of = {}
    finished = Counter()
    for event in recorded:
        if isinstance(event, events.JobStarted) and event.kind == "agent":
            task_of[event.job] = event.task
        elif isinstance(event, events.JobFinished) and event.job in task_of:
            finished[task_of[event.job]] += 1
    return sum(count - 1 for count in finished.values())


def soak(seed):
    rng, tally = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as folder, closing(Project(Path(folder))) as project:
        names = write_specs(project, rng)
        before = project.fingerprint()
        runs = Runs.of(project.root, project.folder / "state")
        started = project.start_live()
        for _ in range(rng.randint(1, 3)):
            while not runs.all() and started.process.poll() is None and rng.random() < 0.999:
                time.sleep(0.005)
            time.sleep(rng.random() * 0.25 * len(names))
            tally["kills"] += started.process.poll() is None
            started.process.send_signal(rng.choice(SIGNALS))
            started.finish()
            tally["processes left"] += len(survivors(project))
            started = project.start("resume", "--json", env=LIVE) if runs.all() else project.start_live()
        ended = started.finish()
        if ended.code or not json.loads(ended.stdout)["verified"] or project.landed(ended) != set(names):
            print(f"seed {seed}: exit {ended.code}\n{ended.err}", file=sys.stderr)
            return tally + Counter({"runs lost": 1})
        commits = project.git("rev-list", f"HEAD..{ended.json['branch']}").split()
        doubled = sum(project.show(ended, name) != "once\n" for name in names)
        tally["changes doubled"] += doubled + abs(len(commits) - len(names))
        tally["finished jobs repeated"] += repeated_work(project)
        tally["processes left"] += len(survivors(project))
        tally["user's files changed"] += project.fingerprint() != before
    return tally


def main(runs=200, first_seed=0):
    with ThreadPoolExecutor(2) as pool:
        total = sum(pool.map(soak, range(first_seed, first_seed + runs)), Counter())
    print(f"{runs} runs, killed {total['kills']} times while live")
    for problem in PROBLEMS:
        print(f"{problem}: {total[problem]}")
    return any(total[problem] for problem in PROBLEMS)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
