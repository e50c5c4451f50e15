"""What a run starts from: the repository as the user sees it."""

from msgspec import Struct, field

from .jobs import CheckCommand, Commit, LockFile


class RepoInfo(Struct, frozen=True, kw_only=True):
    """What is known of the base without writing anything. The preview shows it."""

    head: str | None
    """None where HEAD is unborn."""
    ref: str
    """The branch, `HEAD` if detached, or what `--base` named."""
    uncommitted: tuple[str, ...] = ()
    untracked: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    """Untracked files that look like secrets, which stay out of the run."""
    kept_back: tuple[str, ...] = ()
    """Untracked files that stay out of the run because it is dispatched."""
    found: dict[str, tuple[CheckCommand, ...]] = {}
    """The repository's own commands, by what a gate would `find`."""
    locks: dict[str, str] = {}
    """The lock files that the default setup installs from, each with the command that updates it."""
    other_locks: tuple[LockFile, ...] = ()


class Base(Struct, frozen=True, kw_only=True):
    repo_info: RepoInfo = field(name="survey")
    commit: Commit
    """A commit in the run's own store, of HEAD with the uncommitted and the untracked files."""
    branch_root: str | None
    """Where the branch starts: HEAD, or a commit of the uncommitted changes above it."""
    dotted_folders: tuple[str, ...] = ()
    """The folders whose names have an extension, so that they look like files."""
    bare_files: tuple[str, ...] = ()
    """The files whose names have no extension, so that they look like folders."""
