import json
import shlex
import sys
from pathlib import Path

from scenes import stage

AGENT = Path(__file__).parents[2] / "support/acp_agent.py"


def test_an_acp_agent_needs_to_be_installed_only_on_the_worker(project, farm):
    handoff = {"status": "done", "summary": "Made it.", "files": ["made"]}
    steps = [{"tool": "execute", "run": "echo $GREETING > made"}, {"say": [json.dumps(handoff)]}]
    command = ["my-agent", json.dumps({"steps": steps})]
    project.spec("executors", "mine", {"kind": "acp", "command": command, "env": {"GREETING": "hello"}})
    project.blueprint(stage("a"))
    farm.install("one", "my-agent", f'exec {shlex.join([sys.executable, "-I", "-S", str(AGENT)])} "$@"')
    farm.hire("one")
    assert project.show(farm.live("--provider", "mine").passed(), "made") == "hello\n"
