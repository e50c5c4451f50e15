"""A proposed plan, as a file for a person to edit."""

from pathlib import Path
from urllib.parse import quote

from ...runtime.events import Question
from ...runtime.home import RunFolder

_GUIDE = """\
# Change, add or remove tasks, then save and close.
# A task has an id, a title, a brief and the paths that it owns. It may have needs, a role and retires.
"""


def plan_file(folder: RunFolder, question: Question) -> Path:
    """It is kept with the run, so an edit is still there after a pause or a crash."""
    from ...compiler.yaml_text import as_yaml

    path = folder.path / f"{quote(question.id, safe='')[-100:]}.yaml"
    if not path.exists():
        path.write_text(_GUIDE + as_yaml({"tasks": (question.handoff or {}).get("tasks", [])}), "utf-8")
    return path
