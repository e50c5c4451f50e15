"""Writes the plugin's agents from the built-in role cards. Usage: make_agents.py FOLDER"""

import sys
from pathlib import Path

import yaml

SPECS = Path(__file__).parent.parent / "specs"
AGENT = """\
---
# Made by `make plugin` from specs/roles/{role}.yaml. Edit that file.
{front}---

{prompt}
Answer with one YAML document that fits this schema. If you cannot go on, say what you need to know instead.

```yaml
{schema}```
"""
ON_WORKLISTS = """
You may be given a worklist before any code is written. A missing file, a missing requirement or a brief that
cannot stand alone then blocks. Hold it against the goal, the code as it is, and what its planner was told:

"""


def load_spec(kind: str, name: str) -> dict[str, str]:
    return yaml.safe_load((SPECS / kind / f"{name}.yaml").read_text("utf-8"))


def agent_file(name: str, role: str, handoff: str, addition: str = "") -> str:
    card = load_spec("roles", role)
    front = {"name": name, "description": card["description"], "tools": "Read, Grep, Glob, Bash"}
    return AGENT.format(
        role=role,
        front=yaml.safe_dump(front, sort_keys=False, width=1000),
        prompt=card["prompt"] + addition,
        schema=(SPECS / "handoffs" / f"{handoff}.yaml").read_text("utf-8"),
    )


def main(folder: Path) -> None:
    # The critic is shown the planner's prompt as a quotation.
    rules = ""
    for line in load_spec("roles", "planner")["prompt"].splitlines():
        rules += f"> {line}".rstrip() + "\n"
    (folder / "planner.md").write_text(agent_file("planner", "planner", "worklist"), "utf-8")
    (folder / "critic.md").write_text(
        agent_file("critic", "reviewer", "verdict", ON_WORKLISTS + rules), "utf-8"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
