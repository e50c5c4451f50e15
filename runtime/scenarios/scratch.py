"""A scratch repository and state folder, so that a run leaves no trace in the user's own."""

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
    """Keeps all state in `home`, and hides the user's ORCHESTRATE_* variables except the sandbox's."""
    names = [name for name in os.environ if name.startswith("ORCHESTRATE_") and name != ALLOW_UNCONFINED]
    saved = {name: os.environ.pop(name) for name in names}
    os.environ["ORCHESTRATE_HOME"] = str(home)
    try:
        yield
    finally:
        del os.environ["ORCHESTRATE_HOME"]
        os.environ.update(saved)


def new_repository(folder: Path) -> Repository:
    folder.mkdir(parents=True)
    Git(folder).run("init", "--quiet", "--template=", "--initial-branch=main")
    return Repository.find(folder)


class ScratchRepository(Repository):
    """A separate git directory for the run's branch. Its commit `base` holds the user's working tree.

    `root` stays the user's folder, so gates find the same virtual environment, editable install and
    ignored files as in a live run.
    """

    def __init__(
        self, original: Repository, folder: Path, workspace: Workspace, files: Mapping[str, str]
    ) -> None:
        super().__init__(original.root)
        store = Store.create(folder, Runs.of(original.root).mirror, original)
        working_tree = store.snapshot(original, None, workspace).commit
        edits = {path: _store_file(store, text) for path, text in files.items()}
        (base,) = store.write(working_tree.id, [CommitDraft(edits, "The scenario's files", 0)])
        self.base = base.id
        self.git = store.at(original.root, folder / "index")


def _store_file(store: Store, text: str) -> TreeEntry:
    return TreeEntry(FILE, store.git.line("hash-object", "-w", "--stdin", stdin=text.encode()))
