"""One folder that jobs work in, one after another.

Each job finds what a fresh clone and setup would produce. Git restores the tracked files. What setup made and
what `copy` names is expensive, so it stays, and an inventory undoes what the last job did to it.
"""

import shutil
import stat
from collections.abc import Collection
from pathlib import Path

from ...compiler.globs import within
from ...compiler.plan import Command, Workspace
from ..ecosystems import packages
from ..git import trees
from ..git.environments import is_environment
from ..git.index import kind_of
from ..git.store import Store
from ..git.trees import TreeEntry
from . import disk, setup_inputs
from .copies import Copies
from .inventory import Inventory
from .setup import default_copies, default_setup, fingerprint, setup_of
from .setup_inputs import SetupInputs


class Installation:
    """What one run of setup left."""

    def __init__(self, files: Inventory, inputs: SetupInputs, modes: dict[str, int]) -> None:
        self.files = files
        self.inputs = inputs
        self.modes = modes
        """The modes that setup gave to tracked files and folders, where git cannot record them."""
        self.fingerprint: str | None = None
        self.altered_copies = False
        """Setup changed a copied folder, so neither can be made again without the other."""


class Checkout:
    """We run git on it through the store and an index of our own. Its `.git` is only for the job to use."""

    def __init__(self, folder: Path, store: Store, workspace: Workspace, user_root: Path) -> None:
        self.folder = folder
        self.store = store
        self.workspace = workspace
        self.user_root = user_root
        self.index = folder.with_suffix(".index")
        self.git = store.at(folder, self.index)
        self.tracked: dict[str, TreeEntry] = {}
        self.was_built_elsewhere = False
        """Setup is due again because it used source files that differ in this tree."""
        self._commit = ""
        """The commit whose files are `tracked`."""
        self._written: dict[str, TreeEntry] = {}
        """The tree that git last wrote into the folder. After `rewind` it differs from `tracked`."""
        self._ready_at = 0
        """When the folder was last handed over, by the file system's clock."""
        self._folder_mode = 0
        self._copies: Copies | None = None
        self._copied: Inventory | None = None
        """The inventory of the folders that `_copies` made."""
        self._installation: Installation | None = None
        self._setup_opened = False
        """The last setup could read more than the team allows."""

    @property
    def kept(self) -> set[str]:
        """The files and folders that setup made or that `copy` names."""
        copied = self._copies.made if self._copies else ()
        installed = self._installation.files.tops if self._installation else ()
        return {*copied, *installed}

    @property
    def exists(self) -> bool:
        return kind_of(self.folder) == stat.S_IFDIR

    def was_supplied(self, path: str) -> bool:
        """Whether setup or `copy` put this very path here. A job's new file in such a folder was not."""
        if self._installation and path in self._installation.files:
            return True
        if self._copies and path in self._copies.made:
            return True
        return bool(self._copied and path in self._copied)

    def reset(self, commit: str) -> None:
        """Makes the folder hold that commit's files, what is kept, and nothing else."""
        tree = self._files_of(commit)
        # Git does not write a file again when only its attributes have changed, such as its line endings.
        if not self.exists or _attributes(tree) != _attributes(self._written):
            self._start_empty()
        if self._copies:
            self._copies.expire()
        if tree is not self._written:
            self._make_room(tree.keys() - self._written.keys())
        self._sweep()
        self._restore_kept()
        self.git.run("read-tree", "--reset", "-u", commit)
        self._commit, self.tracked, self._written = commit, tree, tree
        self._supply_copies()
        installation = self._installation
        self.was_built_elsewhere = bool(installation and installation.inputs.differ_in(tree))
        if installation and installation.modes:
            for path in installation.modes.keys() & disk.statuses(self.folder, tree).keys():
                (self.folder / path).chmod(installation.modes[path])
        self._create_git_dir(commit)

    def rewind(self, commit: str) -> None:
        """Leaves the files as they are, as uncommitted changes to that commit."""
        self.git.run("read-tree", "--reset", commit)
        self._commit, self.tracked = commit, self._files_of(commit)
        self._create_git_dir(commit)

    def setup_due(self, opened: Collection[str] = ()) -> Command | None:
        """Returns the setup that has to run, if any.

        It first removes what the last setup made, because that could hide a missing package.
        `opened` are the paths that this job may read besides the team's, as in a search for a hidden path.
        """
        if self._installation:
            is_current = self._installation.fingerprint == self._fingerprint()
            # No later job may get what setup took from opened paths, and a custom setup may need them.
            needs_other_paths = self._setup_opened or (opened and self.workspace.setup)
            if is_current and not self.was_built_elsewhere and not needs_other_paths:
                return None
            self._forget_installation()
            self.reset(self._commit)
        self._setup_opened = bool(opened)
        return setup_of(self.workspace, self.tracked)

    def begin_setup(self) -> None:
        # This also moves the ctime of each manifest. Otherwise an installer may reuse a cached build.
        setup_inputs.watch(self.folder, self.tracked)
        self._ready_at = self._now()

    def note_setup(self, commit: str) -> None:
        """Keeps what setup made, and undoes what it did to the content of tracked files."""
        if not self.exists:
            self.reset(commit)
        used = setup_inputs.accessed(self.folder, self.tracked)
        modes = self._unusual_modes()
        made = disk.untracked_paths(self.folder, self.tracked, {".git", *self.kept})
        made = [path for path in made if not path.endswith(packages.CACHE_FOLDERS)]
        files = Inventory(self.folder, made, self.folder.with_suffix(".installed"))
        if used is not None:
            used |= setup_inputs.copied(self.folder, self.tracked, files.file_sizes())
        inputs = setup_inputs.inputs(
            self.tracked,
            used,
            builds=any(packages.is_built(path) and not is_environment(self.folder / path) for path in made),
            is_custom=self.workspace.setup not in (None, default_setup(self.tracked)),
        )
        self._installation = installation = Installation(files, inputs, modes)
        if self._copied and not self._copied.is_unchanged():
            installation.altered_copies = True
            self._copied = self._inventory_of_copies(self._copied.tops)
        # Otherwise git would take the new ctimes for edits, and write every file again.
        self.git.attempt("update-index", "-q", "--refresh")
        self.reset(commit)
        installation.fingerprint = self._fingerprint()

    def _start_empty(self) -> None:
        disk.remove(self.folder)
        self.index.unlink(missing_ok=True)
        self.folder.mkdir()
        self._folder_mode = self.folder.lstat().st_mode
        self._installation = self._copies = self._copied = None

    def _make_room(self, new_files: Collection[str]) -> None:
        """Starts over if git is about to write a file where something is kept."""
        kept = self.kept
        above = disk.folders_of(kept)
        if kept and any(path in above or within(path, kept) for path in new_files):
            self._installation = self._copies = self._copied = None

    def _sweep(self) -> None:
        disk.sweep(self.folder, self.tracked, self.kept, self._folder_mode, self._ready_at)

    def _restore_kept(self) -> None:
        """What cannot be restored is removed, to be copied or installed again."""
        before = self.kept
        if self._copied and not self._copied.restore():
            self._copies = self._copied = None
            if self._installation and self._installation.altered_copies:
                self._forget_installation()
        if self._installation and not self._installation.files.restore():
            self._forget_installation()
        if self.kept != before:
            self._sweep()

    def _forget_installation(self) -> None:
        if self._installation and self._installation.altered_copies:
            self._copies = self._copied = None
        self._installation = None

    def _supply_copies(self) -> None:
        if not self._copies:
            patterns = (*self.workspace.copy, *default_copies(self.workspace, self.tracked))
            self._copies = Copies(patterns, self.user_root, self.folder)
        self._copies.supply()
        recorded = self._copied.tops if self._copied else ()
        if self._copies.folders != set(recorded):
            self._copied = self._inventory_of_copies(self._copies.folders)

    def _inventory_of_copies(self, folders: Collection[str]) -> Inventory:
        return Inventory(self.folder, folders, self.folder.with_suffix(".copied"))

    def _unusual_modes(self) -> dict[str, int]:
        """Returns modes that git cannot record, such as 600. A change of the executable bit is an edit."""
        modes: dict[str, int] = {}
        for path, status in disk.statuses(self.folder, self.tracked).items():
            is_plain_file = path in self.tracked and self.tracked[path].mode == trees.FILE
            usual = self._folder_mode & (0o666 if is_plain_file else 0o777)
            differing_bits = (status.st_mode & 0o777) ^ usual
            if differing_bits and not differing_bits & stat.S_IXUSR:
                modes[path] = stat.S_IMODE(status.st_mode)
        return modes

    def _fingerprint(self) -> str | None:
        command = setup_of(self.workspace, self.tracked)
        return fingerprint(command, self.folder, self.tracked) if command else None

    def _files_of(self, commit: str) -> dict[str, TreeEntry]:
        return self.tracked if commit == self._commit else trees.files(self.store.git, commit)

    def _create_git_dir(self, commit: str) -> None:
        directory = self.folder / ".git"
        disk.remove(directory)
        self.store.create_git_dir(directory, commit)
        # Git trusts an entry only if it is older than the index, so the copy keeps the index's time.
        shutil.copy2(self.index, directory / "index")
        self._ready_at = self._now()

    def _now(self) -> int:
        head = self.folder / ".git/HEAD"
        head.chmod(head.stat().st_mode)  # This sets its ctime, and no other time.
        return head.stat().st_ctime_ns


def _attributes(tree: dict[str, TreeEntry]) -> dict[str, TreeEntry]:
    return {path: entry for path, entry in tree.items() if path.endswith(".gitattributes")}
