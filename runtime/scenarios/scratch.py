"""A place to run in that leaves no trace in the user's repository or state."""

import os
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ...compiler.plan import Workspace
from ..git.command import Git
from ..git.repository import Repository
from ..git.store import Store
from ..git.trees import FILE, CommitDraft, TreeEntry
from ..sandbox import ALLOW_UNCONFINED
from ..storage.run_folders import Runs


@contextmanager
def isolated(home: Path) -> Generator[None]:
    """All state goes in `home`. Of the user's ORCHESTRATE_* variables, only that about the machine holds."""
    names = [name for name in os.environ if name.startswith("ORCHESTRATE_") and name != ALLOW_UNCONFINED]
    theirs = {name: os.environ.pop(name) for name in names}
    os.environ["ORCHESTRATE_HOME"] = str(home)
    try:
        yield
    finally:
        del os.environ["ORCHESTRATE_HOME"]
        os.environ.update(theirs)


def new_repository(folder: Path) -> Repository:
    folder.mkdir(parents=True)
    Git(folder).run("init", "--quiet", "--template=", "--initial-branch=main")
    return Repository.find(folder)


class Copy(Repository):
    """What the user sees, as the commit `base` in a git directory of its own, which takes the run's branch.

    `root` stays the user's folder, so gates find the same virtual environment, editable install and
    ignored files as in a live run.
    """

    def __init__(
        self, original: Repository, folder: Path, workspace: Workspace, files: Mapping[str, str]
    ) -> None:
        super().__init__(original.root)
        store = Store.create(folder, Runs.of(original.root).mirror, original)
        seen = store.snapshot(original, None, workspace).commit
        edits = {path: _stored(store, text) for path, text in files.items()}
        self.base = store.write(seen.id, [CommitDraft(edits, "The scenario's files", 0)])[0].id
        self.git = store.at(original.root, folder / "index")


def _stored(store: Store, text: str) -> TreeEntry:
    return TreeEntry(FILE, store.git.line("hash-object", "-w", "--stdin", stdin=text.encode()))
