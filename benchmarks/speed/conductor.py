"""Conductor's `validate`, on a workflow with the same steps as one of our blueprints."""

import os

import yaml

from .timing import Trial

PROGRAM = os.environ.get("CONDUCTOR")
"""Conductor is on no package index, so it is timed only where it has been installed by hand."""


def validate(project, stages):
    """Conductor's steps form a route and have no ownership or gates, so it has less to check."""
    ids = [stage["id"] for stage in stages]
    steps = [
        _step(stage) | {"routes": [{"to": to}]} for stage, to in zip(stages, [*ids[1:], "$end"], strict=True)
    ]
    workflow = {"name": "ship", "entry_point": ids[0], "input": {"task": {"type": "string"}}}
    file = project.write("../conductor.yaml", yaml.dump({"workflow": workflow, "agents": steps}))
    env = project.env | {"CONDUCTOR_NO_UPDATE_CHECK": "1"}
    return Trial([PROGRAM, "validate", file], project.root, env, lambda page: "Validation Successful" in page)


def _step(stage):
    if "run" in stage:
        command, *args = stage["run"]
        return {"name": stage["id"], "type": "script", "command": command, "args": args}
    prompt = stage.get("prompt", "Work.").replace("{{ task }}", "{{ workflow.input.task }}")
    prompt = prompt.replace(".summary }}", ".output.summary }}")
    return {"name": stage["id"], "prompt": prompt, "output": {"summary": {"type": "string"}}}
