"""Whole runs with the real agent CLIs, in which one conversation outlasts its job and its process."""

import json
import os
import signal
import subprocess
from contextlib import closing

import pytest
from agent_clis import DONE, KINDS, WRITE, needs_clis
from msgspec.structs import replace
from scratch import Project, eventually
from sites import CODER

pytestmark = [needs_clis, pytest.mark.parametrize("kind", KINDS)]


def play(model, rules):
    model.script.write_text(json.dumps([{"match": text, "steps": steps} for text, steps in rules.items()]))
    model.log.write_text("")


@pytest.fixture
def project(model, tmp_path_factory):
    with closing(Project(tmp_path_factory.mktemp("run"))) as project:
        project.env |= os.environ
        project.spec("roles", "scribe", {"function": "worker", "prompt": "Do the work."})
        yield project


def test_one_conversation_outlasts_a_kill_and_a_failed_gate(project, model, kind):
    gate = "grep -q 42 made || { echo gate-says-$((40 + 2)); exit 1; }"
    project.blueprint({"id": "a", "role": "scribe", "retries": 1, "gates": [{"run": gate}]})
    learn = {"shell": "echo 0 >> made; echo learnt-$((70 + 7))"}
    wait = {"shell": "touch waiting; sleep 120"}
    rules = {"gate-says-42": [WRITE, DONE], "You were interrupted": [{"shell": "rm waiting"}, DONE]}
    play(model, rules | {"Do the work.": [learn, wait]})

    started = project.start_live("--provider", kind)
    # A `**` would walk into folders that Codex adds and removes meanwhile.
    marker = "state/repositories/*/runs/*/checkouts/*/*/waiting"
    eventually(lambda: list(project.folder.glob(marker)), lambda: started.err, seconds=90)
    started.process.send_signal(signal.SIGKILL)
    started.finish()
    ended = project.resume().passed()

    assert ended.categories("a") == ["gate"] and project.show(ended, "made") == "0\n42\n"
    last_request = json.dumps(model.requests[-1])
    assert "learnt-77" in last_request and last_request.count("Your role: scribe") == 1
    assert not list(project.folder.glob("state/**/conversations"))


def test_at_the_turn_limit_the_conversation_is_asked_for_its_answer(place, model, kind):
    subprocess.run(["git", "init", "-q", place.folder], check=True)
    steps = [{"shell": f"sleep 0.2; echo turn-$((10 + {number}))"} for number in range(9)]
    play(model, {"no turns left": [DONE], "Do the work.": steps})
    assert place.ask({"kind": kind}, role=replace(CODER, max_iterations=3)).handoff
    assert "turn-10" in json.dumps(model.requests[-1])
