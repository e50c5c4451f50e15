"""A run's own bare repository, which holds its base and every change made in it."""

import os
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
from .litter import LITTER
from .moved_tests import lost_lines_note
from .repository import Repository
from .snapshot import Snapshot
from .trees import CommitDraft, Edits

JOB_COMMIT_DATE = 4_000_000_000
"""The date of a job's commits. With an early date, git would walk the whole history to push one."""
_DIFF = ("diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color")
_LOOSE_RENAMES = "--find-renames=20%"
"""Git's own threshold is 50%, which a renamed module's tests miss when each of their calls changes too."""
_MAX_STAT_CHARACTERS = 10_000
_MAX_PATCH_CHARACTERS = 120_000


class RepoConfig(Struct, frozen=True, kw_only=True):
    """The user's git configuration when the run began. It uses bytes, because paths need not be text."""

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
        # Only the copied settings apply, so a change to the user's settings cannot affect a running run.
        variables = {"GIT_DIR": str(self.folder), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        self.git = Git(self.folder, variables, {"core.quotePath": "false"})

    @classmethod
    def create(cls, folder: Path, mirror: Path, repository: Repository) -> "Store":
        """Creates a store with the settings of the user's repository."""
        facts = RepoConfig(
            object_format=repository.object_format,
            author=git_config.author(repository),
            settings={name: os.fsencode(value) for name, value in git_config.settings(repository).items()},
            rules=git_config.rules(repository),
        )
        return cls.of(folder, mirror, facts)

    @classmethod
    def of(cls, folder: Path, mirror: Path, facts: RepoConfig) -> "Store":
        """Creates a store from settings that were read earlier, perhaps on another machine."""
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
        """Rewrites the stored paths if the state folder or the repository has moved since the run began."""
        facts = self.facts
        # Every filter command but those of LFS starts with a `cd` to the repository's root.
        filters = [name for name in facts.settings if git_config.is_custom_filter(name)]
        if root and filters:
            current = git_config.settings(Repository(root))
            settings = dict(facts.settings)
            for name in filters:
                if name in current and git_config.cd_command(root) not in facts.config[name]:
                    settings[name] = os.fsencode(current[name])
            facts = structs.replace(facts, settings=settings)
        if facts == self.facts and self.mirror == mirror.absolute():
            return
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            self._write_files(Path(scratch), mirror.absolute(), facts)
            # facts.json goes last, so that an interrupted rewrite is done again.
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
        """Commits a job's tree, to pick files from. The date is fixed, so equal work gets an equal id."""
        author = {"user.name": "Teamwright", "user.email": "teamwright@localhost"}
        git = self.git.using(
            author,
            GIT_AUTHOR_DATE=f"@{JOB_COMMIT_DATE} +0000",
            GIT_COMMITTER_DATE=f"@{JOB_COMMIT_DATE} +0000",
        )
        parent_options = ["-p", parent] if parent else []
        return git.line("commit-tree", "-m", "A job's work", *parent_options, tree)

    def top_level_names(self, commit: str) -> list[str]:
        return self.git.fields("ls-tree", "--name-only", commit)

    def unpack(self, commit: str, folder: Path) -> None:
        """Writes a commit's files into an empty folder."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            self.at(folder, Path(scratch, "index")).run("read-tree", "-u", "--reset", commit)

    def edits(self, picks: Sequence[Pick]) -> list[Edits]:
        """For each pick, returns what its commit does to the picked paths."""
        changed = trees.edits_of(self.git, (pick.commit for pick in picks))
        return [_restricted_to(changed[pick.commit], set(pick.paths)) for pick in picks]

    def apply_picks(self, onto: str | None, landings: Sequence[Landing], time: int) -> tuple[Commit, ...]:
        """Applies picks on top of a commit, one commit for each. Equal calls return equal ids."""
        all_edits = self.edits([landing.pick for landing in landings])
        drafts = [
            CommitDraft(edits, landing.message, time)
            for edits, landing in zip(all_edits, landings, strict=True)
        ]
        return self.write(onto, drafts)

    def patch(self, old: str, new: str, *, stat: bool = False) -> str:
        """Returns the diff of two commits for a person to read or, with `stat`, only its table of files."""
        return self._read_objects(*_diff_arguments(old, new, stat)).decode(errors="replace")

    @contextmanager
    def open_patch(self, old: str, new: str, *, stat: bool = False) -> Generator[TextIO]:
        """Like `patch`, but as a file, for a diff that may be too big for memory."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            file = Path(scratch, "patch")
            self.git.run(*_diff_arguments(old, new, stat), f"--output={file}")
            with file.open(encoding="utf-8", errors="replace", newline="") as text:
                yield text

    def exact_patch(self, old: str, new: str) -> bytes:
        """Returns a diff that `git apply` accepts, even for binary files."""
        return self._read_objects(*_DIFF, "--binary", old, new)

    def _read_objects(self, *args: str) -> bytes:
        """Runs a command that only reads objects, so that its failure means that the store is damaged."""
        try:
            return self.git.run(*args)
        except GitError as error:
            if error.is_disk_error:
                raise
            raise self.damaged(str(error)) from None

    def isolate_pick(self, pick: Pick) -> tuple[str, str]:
        """Returns two commits whose difference is exactly the pick."""
        parent = self._read_objects("rev-parse", f"{pick.commit}^").decode().strip()
        return parent, self.apply_picks(parent, [Landing(pick, "")], 0)[0].id

    def at(self, folder: Path, index: Path) -> Git:
        """Returns a `Git` for a folder of files, with an index that jobs cannot reach."""
        return Git(folder, self.git.variables).using(GIT_WORK_TREE=folder, GIT_INDEX_FILE=index)

    def create_git_dir(self, folder: Path, head: str) -> None:
        """Creates a `.git` for a job to use. It borrows our objects, and nothing of ours depends on it."""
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


def _diff_arguments(old: str, new: str, stat: bool) -> tuple[str, ...]:
    output_format = "--stat=110" if stat else "--patch"
    return (*_DIFF, _LOOSE_RENAMES, output_format, old, new)


def _restricted_to(edits: Edits, paths: set[str]) -> Edits:
    return {path: new for path, new in edits.items() if decode_path(path) in paths}


def diff_for_review(store: Store, old: str, new: str) -> str:
    """Returns the table of files and then the patch. If either is cut, a note says how to see the rest."""
    with store.open_patch(old, new, stat=True) as file:
        stat = _read_at_most(file, _MAX_STAT_CHARACTERS, f"git diff --stat {old} {new}")
    with store.open_patch(old, new) as file:
        patch = _read_at_most(file, _MAX_PATCH_CHARACTERS, f"git diff {old} {new} -- PATH")
        file.seek(0)
        lost = lost_lines_note(file)
    return f"{stat}\n{patch}{lost}" if patch else "Nothing has changed.\n"


def _read_at_most(file: TextIO, limit: int, command: str) -> str:
    text = file.read(limit + 1)
    if len(text) <= limit:
        return text
    kept = text[: text.rfind("\n", 0, limit) + 1]
    left = text.count("\n", len(kept))
    while more := file.read(limit):
        left += more.count("\n")
    return f"{kept}[{left:,} more lines are left out. To see them, run: {command}]\n"
