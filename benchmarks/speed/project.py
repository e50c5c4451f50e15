"""A scratch repository with a home of its own, and the commands that are timed in it."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from .timing import PROGRAMS, Trial

ORCHESTRATE = Path(sys.executable).with_name("orchestrate")


class Project:
    def __init__(self, folder, seed):
        self.folder, self.seed, self.rng = folder, seed, random.Random(seed)
        self.root, self.state = folder / "repository", folder / "state"
        self.root.mkdir(parents=True)
        # Nothing else is inherited, so bytecode is cached and none of the user's settings apply.
        self.env = {
            "PATH": os.pathsep.join((str(Path(shutil.which("git")).parent), os.defpath)),
            "HOME": str(folder / "home"),
            "LANG": "C.UTF-8",
            "ORCHESTRATE_HOME": str(self.state),
            "ORCHESTRATE_EXECUTE_LIVE": "1",
        }
        self.write("../home/.gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
        self.git("init", "--initial-branch=main")
        self.spec("executors/stand-in", {"kind": "command", "command": ["sh", str(PROGRAMS / "agent.sh")]})
        self.spec("teams/default", {"executor": "stand-in", "autonomy": "autonomous"})

    def another(self, name):
        return Project(self.folder / name, self.seed)

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def spec(self, name, content):
        return self.write(f"specs/{name}.yaml", yaml.dump(content, Dumper=yaml.CSafeDumper, sort_keys=False))

    def git(self, *words, stdin=None):
        options = {"cwd": self.root, "env": self.env, "input": stdin, "text": True}
        return subprocess.check_output(["git", *words], **options)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--message=Start")

    def trial(self, argv, did_its_job, **options):
        return Trial(argv, self.root, self.env, did_its_job, **options)

    def orchestrate(self, words, is_right, **options):
        """`is_right` is given the command's JSON."""
        argv = [ORCHESTRATE, *words.split(), "--json"]
        return self.trial(argv, lambda output: is_right(json.loads(output)), **options)

    def live(self, blueprint, tasks, *, workers=8, files=0, team="default", **options):
        """Returns a trial of a run that must finish `tasks` tasks and put `files` files on its branch."""

        def is_right(run):
            landed = self.git("ls-tree", "-r", run["branch"], "out").splitlines() if run["branch"] else []
            return (count_done(run), len(landed)) == (tasks, files)

        words = f"run {blueprint} --task Work --team {team} --workers {workers}"
        self.orchestrate(words, lambda preview: preview["stages"]).run()  # This compiles the specs.
        return self.orchestrate(f"{words} --execute live", is_right, **options)


def count_done(run):
    return sum(task["state"] == "done" and task["attempts"] == 1 for task in run["tasks"])
