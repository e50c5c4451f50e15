"""A run's own bare repository, which holds its base and every change made in it."""

import os
import shlex
import tempfile
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TextIO

from msgspec import DecodeError, Struct, json, structs

from ...compiler.errors import UserError
from ...compiler.plan import Workspace
from ..model.base import Base
from ..model.jobs import Commit, Landing, Pick
from . import directory, git_config, trees
from .command import Git, GitError, decode_path, nul_joined, split
from .repository import Repository
from .snapshot import Snapshot
from .trees import CommitDraft, Edits
from .untracked import LITTER

LATE = 4_000_000_000
"""The date of a job's work. For an early one, git would walk the whole history to send it anywhere."""
DIFF = ("diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color")


class RepoConfig(Struct, frozen=True, kw_only=True):
    """What the user's repository was like when the run began. Bytes, because paths need not be text."""

    mirror: bytes = b""
    object_format: str
    author: str
    settings: dict[str, bytes]
    rules: dict[str, bytes]

    @property
    def config(self) -> dict[str, str]:
        return {name: os.fsdecode(value) for name, value in self.settings.items()}


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        # The user's settings count only as they were copied, so they cannot change under a run.
        variables = {"GIT_DIR": str(self.folder), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        self.git = Git(self.folder, variables, {"core.quotePath": "false"})

    @classmethod
    def create(cls, folder: Path, mirror: Path, repository: Repository) -> "Store":
        facts = RepoConfig(
            object_format=repository.object_format,
            author=git_config.author(repository),
            settings={name: os.fsencode(value) for name, value in git_config.settings(repository).items()},
            rules=git_config.rules(repository),
        )
        return cls.of(folder, mirror, facts)

    @classmethod
    def of(cls, folder: Path, mirror: Path, facts: RepoConfig) -> "Store":
        store = cls(folder)
        store._write_files(store.folder, mirror.absolute(), facts)
        return store

    def _write_files(self, target: Path, mirror: Path, facts: RepoConfig) -> None:
        facts = structs.replace(facts, mirror=os.fsencode(mirror))
        settings = facts.config | {
            "core.bare": "true",
            "core.excludesFile": os.devnull,
            "core.attributesFile": str(self.folder / "attributes"),
            "lfs.storage": str(mirror / "lfs"),
            "lfs.skipDownloadErrors": "true",
            "uploadpack.allowAnySHA1InWant": "true",
        }
        (mirror / "objects").mkdir(parents=True, exist_ok=True)
        files = {name: content for name, content in facts.rules.items() if name != "packed-refs"}
        files["facts.json"] = json.encode(facts)
        directory.create(target, facts.object_format, [mirror / "objects"], settings, files)

    @cached_property
    def facts(self) -> RepoConfig:
        file = self.folder / "facts.json"
        try:
            return json.decode(file.read_bytes(), type=RepoConfig)
        except (OSError, DecodeError, UnicodeError) as error:
            raise self.damaged(f"{file.name} cannot be read ({error})") from None

    def damaged(self, how: str) -> UserError:
        return UserError(
            f"The run's files in {self.folder} are damaged: {how}.",
            "Restore them from a backup, or start a new run. Work that landed is still on the run's branch.",
        )

    def follow_move(self, mirror: Path, root: Path | None) -> None:
        """Rewrite the stored paths, if the state folder or the repository has moved since the run began."""
        facts = self.facts
        # A filter other than LFS starts by going to the repository's root.
        filters = [name for name in facts.settings if git_config.FILTER_COMMAND.fullmatch(name)]
        filters = [name for name in filters if not name.startswith("filter.lfs.")]
        if root and filters:
            now = git_config.settings(Repository(root))
            here = f" {shlex.quote(str(root)).replace('%', '%%')} || exit;"
            stale = (name for name in filters if name in now and here not in facts.config[name])
            moved = {name: os.fsencode(now[name]) for name in stale}
            facts = structs.replace(facts, settings=facts.settings | moved)
        if facts == self.facts and self.mirror == mirror.absolute():
            return
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            self._write_files(Path(scratch), mirror.absolute(), facts)
            # The facts go last, so that a rewrite which is cut short is done again.
            for name in ("config", "objects/info/alternates", "facts.json"):
                Path(scratch, name).replace(self.folder / name)
        del self.facts

    @property
    def mirror(self) -> Path:
        return Path(os.fsdecode(self.facts.mirror))

    @property
    def runs_filters(self) -> bool:
        """Whether a checkout may need one of the user's own programs."""
        return any(
            name.startswith("filter.") and not name.startswith("filter.lfs.") for name in self.facts.settings
        )

    @cached_property
    def sealed(self) -> frozenset[str]:
        """Paths whose content the branch cannot carry, such as submodules."""
        file = self.folder / "sealed"
        return frozenset(split(file.read_bytes()) if file.exists() else ())

    def snapshot(self, repository: Repository, ref: str | None, workspace: Workspace) -> Base:
        snapshot = Snapshot(self.git, self.mirror, self.facts.author, workspace)
        base = snapshot.take(repository, ref)
        (self.folder / "sealed").write_bytes(nul_joined(snapshot.sealed))
        return base

    def write(self, onto: str | None, drafts: Sequence[CommitDraft]) -> tuple[Commit, ...]:
        return trees.write(self.git, onto, drafts, self.facts.author)

    def commit(self, tree: str, parent: str | None) -> str:
        """A commit that only ever serves to pick from. Its date is fixed, so equal work gets an equal id."""
        name = {"user.name": "Teamwright", "user.email": "teamwright@localhost"}
        nobody = self.git.using(name, GIT_AUTHOR_DATE=f"@{LATE} +0000", GIT_COMMITTER_DATE=f"@{LATE} +0000")
        return nobody.line("commit-tree", "-m", "A job's work", *(("-p", parent) if parent else ()), tree)

    def top_level_names(self, commit: str) -> list[str]:
        return self.git.fields("ls-tree", "--name-only", commit)

    def unpack(self, commit: str, folder: Path) -> None:
        """Write a commit's files into an empty folder."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            self.at(folder, Path(scratch, "index")).run("read-tree", "-u", "--reset", commit)

    def edits(self, picks: Sequence[Pick]) -> list[Edits]:
        changed = trees.edits_of(self.git, (pick.commit for pick in picks))
        return [_among(changed[pick.commit], set(pick.paths)) for pick in picks]

    def apply_picks(self, onto: str | None, landings: Sequence[Landing], time: int) -> tuple[Commit, ...]:
        """Lay picks over a commit, one commit for each. The same call always gives the same commits."""
        edits = self.edits([landing.pick for landing in landings])
        return self.write(
            onto, [CommitDraft(e, landing.message, time) for e, landing in zip(edits, landings, strict=True)]
        )

    def patch(self, old: str, new: str, *, stat: bool = False) -> str:
        """The diff of two commits or, with `stat`, only its table of files. It is for reading."""
        return self._read(*_diff(old, new, stat)).decode(errors="replace")

    @contextmanager
    def open_patch(self, old: str, new: str, *, stat: bool = False) -> Generator[TextIO]:
        """The same as a file, for one that may be too big to hold."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            file = Path(scratch, "patch")
            self.git.run(*_diff(old, new, stat), f"--output={file}")
            with file.open(encoding="utf-8", errors="replace", newline="") as text:
                yield text

    def exact_patch(self, old: str, new: str) -> bytes:
        """One that `git apply` takes, whatever the files hold."""
        return self._read(*DIFF, "--binary", old, new)

    def _read(self, *args: str) -> bytes:
        """Run a command that only reads objects, so that it can fail only if they are damaged."""
        try:
            return self.git.run(*args)
        except GitError as error:
            if error.is_disk_fault:
                raise
            raise self.damaged(str(error)) from None

    def isolate_pick(self, pick: Pick) -> tuple[str, str]:
        """Two commits that differ by the pick."""
        parent = self._read("rev-parse", f"{pick.commit}^").decode().strip()
        return parent, self.apply_picks(parent, [Landing(pick, "")], 0)[0].id

    def at(self, folder: Path, index: Path) -> Git:
        """Git for a folder of files, with an index that only we can reach."""
        return Git(folder, self.git.variables).using(GIT_WORK_TREE=folder, GIT_INDEX_FILE=index)

    def create_git_dir(self, folder: Path, head: str) -> None:
        """Make a git directory that reads our objects, and that nothing of ours depends on."""
        facts = self.facts
        name, _, email = facts.author.removesuffix(">").partition(" <")
        settings = facts.config | {
            "user.name": name,
            "user.email": email,
            "commit.gpgSign": "false",
            "gc.auto": "0",
            "core.fsmonitor": "false",
            "core.hooksPath": str(folder / "hooks"),
        }
        exclude = facts.rules.get("info/exclude", b"") + "\n".join((*LITTER, "")).encode()
        files = facts.rules | {"info/exclude": exclude, "refs/heads/work": f"{head}\n".encode()}
        borrows = (self.folder / "objects", self.mirror / "objects")
        directory.create(folder, facts.object_format, borrows, settings, files)


def _diff(old: str, new: str, stat: bool) -> tuple[str, ...]:
    return *DIFF, "--stat=110" if stat else "--patch", old, new


def _among(edits: Edits, paths: set[str]) -> Edits:
    return {path: new for path, new in edits.items() if decode_path(path) in paths}


LONGEST_STAT = 10_000
LONGEST_PATCH = 120_000
"""In characters."""


def diff_for_review(store: Store, old: str, new: str) -> str:
    """The table of files, then the patch. Where either is cut, it says how to see the rest."""
    with store.open_patch(old, new, stat=True) as file:
        stat = _cut(file, LONGEST_STAT, f"git diff --stat {old} {new}")
    with store.open_patch(old, new) as file:
        patch = _cut(file, LONGEST_PATCH, f"git diff {old} {new} -- PATH")
    return f"{stat}\n{patch}" if patch else "Nothing has changed.\n"


def _cut(file: TextIO, limit: int, command: str) -> str:
    text = file.read(limit + 1)
    if len(text) <= limit:
        return text
    kept = text[: text.rfind("\n", 0, limit) + 1]
    left = text.count("\n", len(kept))
    while more := file.read(limit):
        left += more.count("\n")
    return f"{kept}[{left:,} more lines are left out. To see them, run: {command}]\n"
