"""Makes the demo's project: a small library with tests, its specs, and one commit."""

import json
import sys
from pathlib import Path

from ....compiler import sources
from ....compiler.yaml.document import Document
from ....runtime.git.repository import Repository
from ....runtime.scenarios.scratch import new_repository

_HERE = Path(__file__).parent
_AUTHOR = {"user.name": "Teamwright", "user.email": "demo@teamwright.invalid"}


def create(folder: Path) -> Repository:
    repository = new_repository(folder)
    for path, text in _files().items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    # --force keeps the user's global ignore rules from leaving out a file of the sample.
    repository.git.run("add", "--force", ".")
    repository.git.using(_AUTHOR).run("commit", "--quiet", "--message", "Read a timesheet's entries")
    return repository


def _files() -> dict[str, str]:
    # Every install has this interpreter and unittest, but it may lack pytest.
    command = json.dumps([sys.executable, "-m", "unittest"], ensure_ascii=False)
    return Document(sources.read(_HERE / "project.yaml")).data | {
        "specs/executors/scripted.yaml": (_HERE / "agents.yaml").read_text(encoding="utf-8"),
        "specs/gates/tests.yaml": f"run: {command}\ncategory: regression\n",
    }
