"""The starter specs that `init` writes. They name no test command, since the gates find it at each run."""

from collections.abc import Collection
from pathlib import Path

BLUEPRINT = "project"

_TEAM = """\
# The team that runs unless --team names another. `orchestrate show team default` prints it in full.
description: This repository's default team.
blueprint: {blueprint}

# approve: a person accepts each plan before work starts. notify: told, not asked. autonomous: neither.
autonomy: approve
workers: 3

# Who does the work: see `orchestrate list executors`. Default: the first agent CLI that is installed.
# executor: codex

# Added to every agent's brief.
{instructions}

# A run that reaches a budget pauses. `orchestrate resume --limit NAME=VALUE` continues it.
# limits:
#   max_agent_calls: 60
#   max_duration: 2h

# workspace:
#   setup: make install   # Readies each checkout. Default: the lock file's own install command.
#   copy: [.env.test]     # Ignored files that checkouts need. They are never committed.
"""

_BLUEPRINT = """\
# A blueprint is a graph of stages. Check it with `orchestrate lint`; preview it with `orchestrate`.
description: Plan a change, build its parts side by side, then review it.

stages:
  # The planner reads the code and hands on tasks, each with the paths that it owns.
  # `orchestrate show role planner --raw` prints a role, to copy into specs/roles/ and edit.
  - id: plan
    role: planner

  # One agent for each task, in a checkout of its own.
  - id: implement
    needs: [plan]
    for_each: plan.tasks
    role: implementer
    # Checked on the task's change, merged with all that has landed. A gate can also be written here:
    #   {{run: make check}}  {{require: "diff.added < 800"}}  {{critic: security-reviewer}}
    gates: [tests]
    # If a task is stuck, a new cycle starts at this stage.
    back_to: plan

  - id: review
    needs: [implement]
    role: reviewer
    back_to: plan

# What the final tree must pass. Each of these finds this repository's own command.{remarks}
gates: [{gates}]
back_to: plan
"""

PRE_COMMIT = """\
repos:
  - repo: local
    hooks:
      - id: orchestrate-lint
        name: orchestrate lint
        entry: orchestrate lint
        language: system
        always_run: true
        pass_filenames: false"""


def team(root: Path) -> str:
    guides = [name for name in ("AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md") if (root / name).is_file()]
    if guides:
        instructions = f"instructions: Read {' and '.join(guides)} first, and follow what you find there."
    else:
        instructions = "# instructions: Keep to the style of the code around you."
    return _TEAM.format(blueprint=BLUEPRINT, instructions=instructions)


def final_gates(found: Collection[str]) -> list[str]:
    """`tests` is included even if the project has none yet, since it also finds those that a run adds."""
    return ["tests"] + [kind for kind in ("lint", "types") if kind in found]


def blueprint(found: Collection[str]) -> str:
    gates = final_gates(found)
    remarks = ""
    if "tests" not in found:
        remarks += "\n# Where `tests` finds none, name yours in its place: {name: tests, run: ./run-tests}"
    further = [kind for kind in found if kind not in gates]
    if further:
        remarks += f"\n# You can add: {', '.join(sorted(further))}."
    return _BLUEPRINT.format(gates=", ".join(gates), remarks=remarks)
