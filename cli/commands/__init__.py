"""One module for each command, and the table that `main.py` finds them in."""

# Each command's module, imported only when it is called. Its attribute is named after it, or after a colon.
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
COMMANDS = {name: module for section in SECTIONS.values() for name, module in section.items()}
