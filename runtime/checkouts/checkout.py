"""One folder that jobs work in, one after another."""

import shutil
import stat
from pathlib import Path

from ...compiler.plan import Command, Workspace
from ..git.index import kind_of
from ..git.store import Store
from . import disk, packages
from .copies import Copies
from .setup import default_copies, fingerprint, setup_of


class Checkout:
    """We drive it through the store and an index of our own. Its `.git` is only for the job to use."""

    def __init__(self, folder: Path, store: Store, workspace: Workspace, user_root: Path) -> None:
        self.folder = folder
        self.store = store
        self.workspace = workspace
        self.user_root = user_root
        self.index = folder.with_suffix(".index")
        self.git = store.at(folder, self.index)
        self.tracked: set[str] = set()
        self._listed = ""
        """The commit whose paths those are."""
        self._copies: Copies | None = None
        self.installed: set[str] = set()
        """What setup made."""
        self._installed_for: str | None = None
        self.was_built_elsewhere = False
        """Setup is due again because it built the project from another tree."""

    @property
    def copied(self) -> set[str]:
        return self._copies.made if self._copies else set()

    @property
    def kept(self) -> set[str]:
        """What outlives a job, and is never part of its change."""
        return self.copied | self.installed

    @property
    def exists(self) -> bool:
        return kind_of(self.folder) == stat.S_IFDIR

    def reset(self, commit: str) -> None:
        """Hold that commit's files, what is kept, and nothing else."""
        if not self.exists:
            disk.remove(self.folder)
            self.folder.mkdir()
        if self._copies:
            self._copies.expire()
        self._sweep()
        # A job that edited a manifest may have installed from it.
        if self._installed_for and self._installed_for != self._fingerprint():
            self._installed_for = None
        self._read_tree(commit, "-u")
        if not self._copies:
            patterns = (*self.workspace.copy, *default_copies(self.workspace, self.tracked))
            self._copies = Copies(patterns, self.user_root, self.folder)
        self._copies.supply()
        self._lend(commit)

    def rewind(self, commit: str) -> None:
        """Leave the files as they are, as uncommitted changes to that commit."""
        self._read_tree(commit)
        self._lend(commit)

    def setup_due(self) -> Command | None:
        """The setup that has to run, if any. What the last one made goes: it could hide a missing package."""
        whole = all(kind_of(self.folder / path) for path in self.installed)
        if whole and self._installed_for and self._installed_for == self._fingerprint():
            return None
        self._installed_for = None
        if self.installed:
            self._uninstall()
        return setup_of(self.workspace, self.tracked)

    def note_setup(self, commit: str) -> None:
        """Keep what setup made, and undo what it did to tracked files."""
        made = disk.strays(self.folder, self.tracked, {".git", *self.copied}) if self.exists else ()
        self.installed = {path for path in made if not path.endswith("__pycache__")}
        self.reset(commit)
        self._installed_for = self._fingerprint()

    def _sweep(self, *spared: str) -> None:
        for path in disk.strays(self.folder, self.tracked, {*self.kept, *spared}):
            disk.remove(self.folder / path)

    def _uninstall(self) -> None:
        self.installed = set()
        self._sweep(".git")
        # Unless this file is new, uv takes the project from its cache and does not build those files again.
        if "pyproject.toml" in self.tracked:
            (self.folder / "pyproject.toml").unlink()
            self.git.run("checkout-index", "--index", "pyproject.toml")

    def _fingerprint(self) -> str | None:
        command = setup_of(self.workspace, self.tracked)
        return fingerprint(command, self.folder, self.tracked) if command else None

    def _read_tree(self, commit: str, *options: str) -> None:
        self.git.run("read-tree", "--reset", *options, commit)
        if commit != self._listed:
            self.tracked, self._listed = set(self.git.fields("ls-files")), commit

    def _lend(self, commit: str) -> None:
        directory = self.folder / ".git"
        disk.remove(directory)
        self.store.lend(directory, commit)
        # Git trusts an entry only if it is older than the index, so the copy keeps the index's time.
        shutil.copy2(self.index, directory / "index")


class GateCheckout(Checkout):
    """A check's result must depend on its tree alone, so this one trusts less of what it has kept."""

    _packages: int | None = None
    _built_at: str | None = None

    def reset(self, commit: str) -> None:
        # The code that the last check ran was an agent's, and may have been rejected since.
        if self._packages is not None and self._packages != packages.signature(self.folder, self.kept):
            self._installed_for = None
            self.copied.clear()
        self.was_built_elsewhere = self._built_at not in (None, commit)
        if self.was_built_elsewhere:
            self._installed_for = None
        super().reset(commit)
        self._packages = packages.signature(self.folder, self.kept)

    def note_setup(self, commit: str) -> None:
        self._packages = self._built_at = None
        super().note_setup(commit)
        # An installer may build the project too, which nobody asked for and no gate would do again.
        if self.workspace.setup is None and any(map(packages.is_built, self.installed)):
            self._built_at = commit
