"""What commands print stays on disk until something needs it."""

import json
import subprocess
import sys

from scratch import LIVE, ORCHESTRATE

PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak // (10**6 if sys.platform == "darwin" else 10**3))
"""
NUMBERS = [str(number) for number in range(1, 5001)]


def megabytes(project, *args):
    command = [sys.executable, "-c", PEAK_MEMORY, *ORCHESTRATE, *args]
    return int(subprocess.check_output(command, cwd=project.root, env=project.env | LIVE))


def test_memory_does_not_grow_with_what_commands_print(project):
    project.blueprint({"id": "noisy", "for_each": list(range(20)), "run": "seq 140000"})
    # Held in memory, these lines alone would take 180 MB.
    assert megabytes(project, "flow", "--task", "Print", "--execute", "live", "--workers", "1") < 150
    for command in (["status"], ["status", "--json"], ["history", "--json"], ["report"]):
        assert megabytes(project, *command) < 100, command


def test_a_large_handoff_is_whole_for_later_stages_and_in_json(project):
    project.blueprint(
        {"id": "count", "run": "seq 5000", "once": True, "gates": [{"approval": "Go on?"}]},
        {"id": "pick", "needs": ["count"], "run": ["echo", "{{ count.lines[4320] }}"]},
    )
    assert project.live().expect(3).task("count")["handoff"]["lines"] == NUMBERS
    project.run("approve").expect(0)
    assert project.resume().passed().task("pick")["handoff"]["summary"] == "4321"
    status = project.status()
    assert status.task("count")["handoff"]["stdout"].split() == NUMBERS
    assert status.out == json.dumps(status.json, indent=2, ensure_ascii=False) + "\n"
