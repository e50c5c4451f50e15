"""Bernstein's `run`, on a plan of independent tasks that a stand-in agent does. Needs Linux."""

import os
import shutil
import sys
from pathlib import Path

import yaml

from . import inputs
from .timing import PROGRAMS, Trial

PROGRAM = os.environ.get("BERNSTEIN")
"""Bernstein needs Python 3.12, so it is timed only where it has been installed by hand."""
NEEDS = ("curl", "git", "ip", "mkdir", "sed", "sh", "sleep", "unshare")
# Bernstein would fetch a catalog and leave servers running. These namespaces prevent both.
CONFINED = ("unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child")
# Bernstein starts at most two agents in 10 s, each with two tasks, and no setting changes that. More agents
# or a shorter tick make it slower: a start over the limit fails its tasks, which wait to be retried.
PACE = {"max_agents": 2, "tuning": {"orchestrator": {"tick_interval_s": 10}}}


def writing(project, count):
    files = sorted(f"out/{name}.txt" for name in inputs.names(project.rng, count))
    steps = [{"title": f"Write {file}", "files": [file]} for file in files]
    project.write("plan.yaml", yaml.dump({"name": "Work", "stages": [{"name": "work", "steps": steps}]}))
    project.write("bernstein.yaml", yaml.dump({"goal": "Work", "cli": "generic", **PACE}))
    project.commit()
    project.git("switch", "--quiet", "--create", "work")  # It does not merge into the default branch.

    def merged_all(_):
        return project.git("ls-tree", "-r", "--name-only", "work", "out").split() == files

    argv = [*CONFINED, "sh", PROGRAMS / "bernstein_run.sh", Path(PROGRAM).resolve(), count]
    return Trial(argv, project.root, project.env | {"PATH": _path(project.folder / "bin")}, merged_all)


def _path(folder):
    """Returns a PATH with only the programs that Bernstein needs, so that it cannot find a real agent."""
    folder.mkdir()
    for name in NEEDS:
        program = shutil.which(name)
        if not program:
            sys.exit(f"Timing Bernstein needs {name} on PATH.")
        (folder / name).symlink_to(program)
    for name in ("generic", "generic-cli"):  # It checks for the first, and runs the second.
        (folder / name).symlink_to(PROGRAMS / "bernstein_agent.sh")
    return str(folder)
