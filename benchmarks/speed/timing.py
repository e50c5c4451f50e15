"""Times whole processes in turns. A time counts only if the process's output is right."""

import json
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

PROGRAMS = Path(__file__).with_name("programs")
PEERS = Path(__file__).parent.parent / ".venv/bin"


@dataclass(frozen=True)
class Figure:
    seconds: float
    cpu: float | None = None
    megabytes: float | None = None
    output: str = ""


@dataclass(frozen=True)
class Trial:
    argv: Sequence[object]
    folder: Path
    env: Mapping[str, str]
    did_its_job: Callable[[str], bool]
    """Checks what the process printed."""
    before: Callable[[], object] = lambda: None
    """Runs before each trial, and is not timed."""
    status: int = 0
    stdin: str = ""

    def run(self):
        self.before()
        argv = [sys.executable, "-I", "-S", PROGRAMS / "stopwatch.py", *map(str, self.argv)]
        ended = subprocess.run(
            argv, cwd=self.folder, env=self.env, input=self.stdin, capture_output=True, text=True
        )
        errors, _, reading = ended.stderr.rstrip().rpartition("\n")
        if ended.returncode != self.status or not self.did_its_job(ended.stdout):
            sys.exit(
                f"{self.argv} did not do its job, and exited with {ended.returncode}:\n"
                f"{ended.stdout[-2000:]}\n{errors[-2000:]}\n{reading}"
            )
        return Figure(*json.loads(reading), ended.stdout)


def race(*trials, rounds=5, warm_up=True):
    """Returns the median figure of each trial. The trials take turns, so a busy moment slows them all."""
    if warm_up:
        for trial in trials:
            trial.run()
    laps = []
    for _ in range(rounds):
        laps.append([trial.run() for trial in trials])
    return [_median_figure(figures) for figures in zip(*laps, strict=True)]


def _median_figure(figures):
    middle = sorted(figures, key=lambda figure: figure.seconds)[len(figures) // 2]
    cpu, megabytes = median(figure.cpu for figure in figures), max(figure.megabytes for figure in figures)
    return Figure(middle.seconds, cpu, megabytes, middle.output)
