"""The commands around a run, which have no peer."""

import json
import shutil
import subprocess
import time
from functools import partial
from urllib.request import ProxyHandler, build_opener

from teamwright.runtime.storage.run_folders import Runs

from . import inputs
from .commands import bare_run
from .landing import writing
from .project import ORCHESTRATE, count_done
from .table import Result, within
from .timing import Figure, race


def hook(project):
    event = {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {
            "command": f"git status --short && cat specs/teams/default.yaml | head -{project.seed}"
        },
        "cwd": str(project.root),
    }
    argv = [ORCHESTRATE, "hook", "pre-tool-use"]
    (ours,) = race(project.trial(argv, lambda output: '"allow"' in output, stdin=json.dumps(event)), rounds=9)
    yield Result("`hook pre-tool-use`", ours, within(ours, 1, "a limit of", 0.1))


def status(project):
    writing(project, 1000).run()
    text, data = race(
        project.trial([ORCHESTRATE, "status"], lambda output: "passed" in output),
        project.orchestrate("status", lambda run: count_done(run) == 1000),
    )
    yield Result("`status`, 1,000 landed tasks", text, within(text, 1, "a limit of", 0.25))
    yield Result("the same, as JSON", data, within(data, 1, "a limit of", 0.25))
    clean = partial(shutil.rmtree, project.root / "out", ignore_errors=True)
    apply = project.orchestrate(
        "apply", lambda _: len(list(project.root.glob("out/*"))) == 1000, before=clean
    )
    yield Result("`apply` of those 1,000 files", *race(apply, rounds=3))


def big_suite(project):
    tests = inputs.names(project.rng, 10_000)
    cases = "".join(f'<testcase classname="tests.test_{name[:2]}" name="test_{name}"/>' for name in tests)
    project.write("suite.xml", f"<testsuite>{cases}</testsuite>")
    gate = {"run": "cp suite.xml report.xml", "junit": "report.xml"}
    run = writing(project, 100, workers=1, gates=[gate]).run()
    yield Result("100 tasks, each held to a report of 10,000 tests", run)
    (ours,) = race(project.orchestrate("status", lambda run: run["verified"]))
    yield Result("`status` of that run", ours)


def history(project):
    """One real run of 12 tasks, and copies of its journal."""
    writing(project, 12).run()
    real = Runs.of(project.root.resolve(), project.state).find()
    for number in range(999):
        copy = real.path.with_name(f"20200101-000000-{number:04}")
        copy.mkdir()
        shutil.copy(real.journal, copy)
    trial = project.trial([ORCHESTRATE, "history"], lambda output: output.count("write12") == 1000)
    yield Result("`history`, 1,000 runs of 12 tasks", *race(trial, rounds=3))


def resume(project):
    """The run does 10,000 tasks, and then waits for a person."""
    last = {"id": "last", "needs": ["work"], "run": ["true"], "gates": [{"approval": "Go on?"}]}
    waiting = bare_run(project, [*inputs.fan(project.rng, 10_000), last], 10_000, status=3).run()
    yield Result("the web page's data, 10,000 tasks", _page_data(project, json.loads(waiting.output)["run"]))
    project.trial([ORCHESTRATE, "approve"], lambda output: "resume" in output).run()
    approved = shutil.copytree(project.state, project.folder / "approved")

    def rewind():
        shutil.rmtree(project.state)
        shutil.copytree(approved, project.state)

    trial = project.orchestrate("resume", lambda run: count_done(run) == 10_001, before=rewind)
    yield Result("`resume` after 10,000 tasks", *race(trial, rounds=3))


def import_agents(project):
    for name in inputs.names(project.rng, 200):
        about, prompt = inputs.prose(project.rng, 12), inputs.prose(project.rng, 300)
        project.write(
            f".claude/agents/{name}.md", f"---\nname: {name}\ndescription: {about}\n---\n{prompt}\n"
        )
    trial = project.orchestrate(
        "import .claude/agents",
        lambda _: len(list(project.root.glob("specs/roles/*"))) == 200,
        before=lambda: shutil.rmtree(project.root / "specs"),
    )
    yield Result("`import`, 200 subagents", *race(trial, rounds=3))


def scenarios(project):
    stage = {"id": "notes", "role": "implementer", "gates": [{"run": "! grep -q TODO NOTES.md"}]}
    project.spec("blueprints/notes", {"stages": [stage]})
    for name in inputs.names(project.rng, 10):
        turns = [{"write": {"NOTES.md": text}} for text in ("TODO", inputs.prose(project.rng, 9))]
        expect = {"verified": True, "tasks": {"notes": {"failures": ["gate"]}}}
        scenario = {"blueprint": "notes", "task": name, "agents": {"notes": turns}, "expect": expect}
        project.spec(f"scenarios/{name}", scenario)
    project.commit()
    trial = project.orchestrate(
        "test", lambda report: sum(played["passed"] for played in report["scenarios"]) == 10
    )
    yield Result("`test`, 10 scenarios with a retry", *race(trial, rounds=3))


def _page_data(project, run):
    """The first request to a server that has started: it reads the whole journal."""
    argv = [ORCHESTRATE, "ui", "--no-browser"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(argv, cwd=project.root, env=project.env, text=True, **streams) as server:
        try:
            address, fetch = server.stdout.readline().strip(), build_opener(ProxyHandler({})).open
            fetch(address).read()
            began = time.perf_counter()
            data = fetch(address.replace("/?", f"/api/runs/{run}?")).read()
            seconds = time.perf_counter() - began
        finally:
            server.terminate()
    assert data.count(b'"work/') >= 10_000
    return Figure(seconds)


ROWS = (hook, status, big_suite, history, resume, import_agents, scenarios)
