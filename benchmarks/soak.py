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
FAULTS = ("runs lost", "changes doubled", "finished jobs repeated", "processes left", "user's files changed")


def set_scene(project, dice):
    """Each task appends one line to its own file, so a change that lands twice shows."""
    names = [f"t{n}" for n in range(dice.randint(3, 7))]
    gate = [{"run": "sleep 0.05"}]
    project.blueprint(
        *(
            stage(name, owns=[name], retries=0, gates=gate * dice.randint(0, 1))
            | {"needs": [earlier for earlier in names[:at] if dice.random() < 0.3]}
            for at, name in enumerate(names)
        ),
        gates=gate,
    )
    daemon = "setsid sleep 600 > /dev/null 2>&1 &"
    turn = "{0} sleep {1:.2f}; echo once >> {2}"
    project.script(
        {
            name: {
                "sh": turn.format(daemon * dice.randint(0, 1), dice.random() / 5, name),
                "handoff": {"files": [name]},
            }
            for name in names
        }
    )
    return names


def survivors(project):
    """The processes that carry this project's HOME, once they have had five seconds to end."""
    mark, deadline = f"HOME={project.env['HOME']}\0".encode(), time.monotonic() + 5
    while True:
        found = []
        for environ in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                found += [environ.parent.name] * (mark in environ.read_bytes())
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.05)


def repeated_work(project):
    folder = Runs.of(project.root, project.folder / "state").find()
    with closing(Journal(folder.journal)) as journal:
        facts = [entry.event for entry in journal.read_new()]
    task_of = {it.job: it.task for it in facts if isinstance(it, events.JobStarted) and it.kind == "agent"}
    finished = Counter(
        task_of[it.job] for it in facts if isinstance(it, events.JobFinished) and it.job in task_of
    )
    return sum(count - 1 for count in finished.values())


def soak(seed):
    dice, tally = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as folder, closing(Project(Path(folder))) as project:
        names = set_scene(project, dice)
        before = project.fingerprint()
        runs = Runs.of(project.root, project.folder / "state")
        started = project.start_live()
        for _ in range(dice.randint(1, 3)):
            while not runs.all() and started.process.poll() is None and dice.random() < 0.999:
                time.sleep(0.005)
            time.sleep(dice.random() * 0.25 * len(names))
            tally["kills"] += started.process.poll() is None
            started.process.send_signal(dice.choice(SIGNALS))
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
    for fault in FAULTS:
        print(f"{fault}: {total[fault]}")
    return any(total[fault] for fault in FAULTS)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
