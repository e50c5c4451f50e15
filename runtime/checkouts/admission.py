"""Decides what of a commit may land. Local jobs, dispatched jobs and derived files all pass through here.

It reads git objects alone, so it holds for a commit that another machine made.
"""

from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from ...compiler.globs import parents, within
from ...compiler.wording import at_most
from ..git import trees
from ..git.command import decode_path
from ..git.environments import environment_files
from ..git.store import LATE, Store
from ..git.trees import SUBMODULE, CommitDraft, Comparison, Delta, Edits
from ..model.jobs import AgentJob, Change, CommandJob, Failure, Worked
from ..processes.masking import MASK, mask
from .leaks import without_secrets
from .links import leading_out, over_ignored_folders

NAMED = 10
_NO_NAMES = {"", ".", "..", ".git"}
_SEALED = (
    "These paths are in a submodule or a nested repository, or outside the sparse checkout, "
    "so the run's branch cannot carry a change to them. Leave them as they are"
)
_LINKS = (
    "These links lead out of the repository, so they were left out. "
    "A link must be relative, and stay inside the repository"
)
_IN_THE_WAY = (
    "These links were left out, because git ignores a folder of that name, and a merge would delete "
    "the user's folder. Give the link another name"
)
_SECRETS = (
    f"These files held a key or the value of a secret variable. It was replaced with {MASK}, or the file "
    "was left out. Read a secret from the environment. In a test, generate the key, or put EXAMPLE in it"
)


class Measured(Struct, frozen=True):
    change: Change | None = None
    failure: Failure | None = None
    """Some of the work cannot land."""


def admit(
    store: Store,
    parent: str,
    commit: str,
    found: Comparison,
    counts: Callable[[str, Delta], bool],
    *,
    is_child: bool = True,
) -> Measured:
    """The change's commit holds only what may land, right above `parent`."""
    deltas = {path: delta for path, delta in found.deltas.items() if counts(path, delta)}
    sealed = {path for path in deltas if within(path, store.sealed)}
    left_out = sealed | _environments(store, parent, found.deltas)
    deltas = {path: delta for path, delta in deltas.items() if path not in left_out and is_file(path, delta)}
    links = leading_out(store.git, parent, deltas)
    in_the_way = over_ignored_folders(store, parent, deltas) - links
    deltas = {path: delta for path, delta in deltas.items() if path not in links and path not in in_the_way}
    # Putting one link back can change where another leads.
    while more := leading_out(store.git, parent, deltas):
        links |= more
        deltas = {path: delta for path, delta in deltas.items() if path not in more}
    fixes = without_secrets(store, parent, commit, deltas) if deltas else {}
    if fixes or deltas != found.deltas or not is_child:
        commit = commit_of(store, parent, {path: delta.new for path, delta in deltas.items()} | fixes)
        found = trees.compare(store.git, [(parent, commit)])[parent, commit]
    refused = ((_SEALED, sealed), (_LINKS, links), (_IN_THE_WAY, in_the_way), (_SECRETS, fixes))
    problems = [listed(heading, sorted(paths)) for heading, paths in refused if paths]
    return Measured(_change(commit, found), Failure("ownership", "\n".join(problems)) if problems else None)


def judged(job: AgentJob | CommandJob, worked: Worked, measured: Measured) -> Worked:
    """Work that cannot land fails the job. One that has failed already is told of this as well."""
    worked = replace(worked, change=measured.change)
    if not measured.failure or (isinstance(job, AgentJob) and job.role.access != "write"):
        return worked
    if worked.failure:
        detail = f"{worked.failure.detail}\n\n{measured.failure.detail}"
        return replace(worked, failure=replace(worked.failure, detail=detail))
    if worked.handoff and worked.handoff.get("status") != "blocked":
        return replace(worked, handoff=None, failure=measured.failure)
    return worked


def is_file(path: str, delta: Delta) -> bool:
    """A tree can hold what no checkout could."""
    return _NO_NAMES.isdisjoint(path.lower().split("/")) and not (delta.new and delta.new.mode == SUBMODULE)


def commit_of(store: Store, parent: str | None, edits: Edits) -> str:
    return store.write(parent, [CommitDraft(edits, "A job's work", LATE)])[0].id


def listed(heading: str, lines: Iterable[str]) -> str:
    """Even a file's name can be a secret."""
    return mask("\n- ".join([f"{heading}:", *map(decode_path, at_most(NAMED, list(lines)))]))


def _environments(store: Store, parent: str, deltas: dict[str, Delta]) -> set[str]:
    new = [path for path, delta in deltas.items() if not delta.old]
    names = {name for path in new for name in (path, *parents(path))}
    return environment_files(new, names.__contains__, lambda: trees.files(store.git, parent))


def _change(commit: str, found: Comparison) -> Change | None:
    if not found.deltas:
        return None
    return Change(
        commit=commit,
        files=tuple(map(decode_path, found.deltas)),
        created=tuple(decode_path(path) for path, delta in found.deltas.items() if not delta.old),
        added=sum(added for added, _ in found.lines.values()),
        removed=sum(removed for _, removed in found.lines.values()),
    )
