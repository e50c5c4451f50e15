"""The commands of `orchestrate`, one module for each, and the table in which `main.py` finds them.

To add a command, write its module and list it in `SECTIONS`. `run.py` is the place to start reading.
"""

# Maps each section of `--help` to its commands, and each command to `module` or `module:function`. By default
# the function has the command's name. A module is imported only when its command is needed.
SECTIONS = {
    "Run a team": {
        "run": "run",
        "team": "team",
        "resume": "resume",
        "demo": "demo",
        "worker": "worker",
    },
    "Write specs": {
        "init": "init",
        "import": "import_agents:import_agents",
        "list": "list_specs:list_specs",
        "show": "show",
        "lint": "lint",
        "test": "test",
    },
    "Watch a run": {
        "status": "status",
        "hud": "status",
        "logs": "logs",
        "history": "history",
        "ui": "ui",
    },
    "Steer a run": {
        "approve": "decisions",
        "reject": "decisions",
        "say": "steering",
        "pause": "steering",
        "cancel": "steering",
    },
    "Take the result": {
        "report": "report",
        "diff": "diff",
        "apply": "apply",
        "clean": "clean",
        "quality-gate": "quality_gate",
        "skill-candidates": "skill_candidates",
    },
    "Set up": {
        "doctor": "doctor",
        "completion": "completion",
        "hook": "hook",
    },
}
COMMANDS: dict[str, str] = {}
for _section in SECTIONS.values():
    COMMANDS.update(_section)
