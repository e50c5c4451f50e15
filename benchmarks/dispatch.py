"""Times sleeping stand-in tasks through a Temporal server and two workers, all on this machine. Linux only.

Each task sleeps, writes a file of its own, and lands. `temporal` must be on PATH.

Usage: python benchmarks/dispatch.py [TASKS] [SECONDS] [AT_ONCE]...
"""

import math
import os
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/support"))

from farm import Farm, Server
from scenes import stage
from scratch import Project

AGENT = """cat >/dev/null; sleep {seconds}; file="${{ORCHESTRATE_TASK#*/}}.txt"; echo done >"$file"
echo '{{"status": "done", "summary": "Slept.", "files": ["'"$file"'"]}}'"""
COLUMNS = (
    "at once",
    "floor (s)",
    "local (s)",
    "dispatched (s)",
    "tasks/s",
    "pushes",
    "CPU: coordinator (s)",
    "workers (s)",
    "server (s)",
)


def cpu(pid):
    """Returns the CPU seconds of a process, including the children that it has waited for."""
    return sum(psutil.Process(pid).cpu_times()[:4])


def timed(start, tasks):
    """Runs `start`, and returns the seconds that the run took and the CPU seconds that it used."""
    began, spent = time.monotonic(), sum(os.times()[2:4])
    ended = start().finish(3600).passed()
    seconds, spent = time.monotonic() - began, sum(os.times()[2:4]) - spent
    assert [(task["state"], task["attempts"]) for task in ended.json["tasks"]] == [("done", 1)] * tasks
    return seconds, spent


def measure(folder, tasks, seconds, at_once):
    with ExitStack() as stack:
        server = Server(shutil.which("temporal"), folder)
        stack.callback(server.kill)
        project = stack.enter_context(closing(Project(folder)))
        farm = Farm(project, server)
        hook = farm.remote / "hooks/post-receive"
        hook.write_text(f"#!/bin/sh\necho >>{folder}/pushes\n")
        hook.chmod(0o755)
        agent = {"kind": "command", "command": ["sh", "-c", AGENT.format(seconds=seconds)]}
        project.spec("executors", "stand-in", agent)
        project.blueprint(stage("work", for_each=[f"t{n}" for n in range(tasks)], owns=["{{ item }}.txt"]))
        local, _ = timed(lambda: project.start_live("--workers", at_once), tasks)
        farm.hire("one", "two", options=("--slots", math.ceil(at_once / 2)))
        dispatched, coordinator = timed(lambda: farm.start("--workers", at_once), tasks)
        workers = sum(cpu(worker.process.pid) for worker in farm.workers.values())
        floor = math.ceil(tasks / at_once) * seconds
        pushes = (folder / "pushes").stat().st_size  # The hook appends one byte for each push.
        return (
            at_once,
            floor,
            local,
            dispatched,
            tasks / dispatched,
            pushes,
            coordinator,
            workers,
            cpu(server.pid),
        )


def main(tasks="500", seconds="1", *widths):
    if not shutil.which("temporal"):
        sys.exit("Put `temporal` on PATH: conda-forge has it as temporalio-cli.")
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for at_once in map(int, widths or (8, 32, 128)):
        with tempfile.TemporaryDirectory() as folder:
            row = measure(Path(folder), int(tasks), float(seconds), at_once)
        print("|", " | ".join(f"{round(figure, 1):g}" for figure in row), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
