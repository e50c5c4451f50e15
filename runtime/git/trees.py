"""Compares commits and writes new ones, without an index or a checkout."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from ..model.jobs import Commit
from .command import Git, line_joined

FILE, EXECUTABLE, LINK, FOLDER, SUBMODULE = "100644", "100755", "120000", "040000", "160000"
EXACT_CASE = {"core.ignorecase": "false"}
"""Without this setting, git gives a new path the spelling of an old one that differs only in case."""


class TreeEntry(Struct, frozen=True):
    mode: str
    id: str


class Delta(Struct, frozen=True):
    """One path before and after a change. None means that the path does not exist."""

    old: TreeEntry | None
    new: TreeEntry | None


class Comparison(Struct):
    """The difference between two commits."""

    commit: str
    """The newer commit, where git names it."""
    deltas: dict[str, Delta] = {}
    added_lines: int = 0
    removed_lines: int = 0


Edits = Mapping[str, TreeEntry | None]
"""What each path becomes. None deletes it."""


class CommitDraft(Struct, frozen=True):
    """A commit to be written."""

    edits: Edits
    message: str
    time: int

    @classmethod
    def of(cls, tree: str, message: str, time: int) -> "CommitDraft":
        return cls({"": TreeEntry(FOLDER, tree)}, message, time)


def entry(mode: str, id: str) -> TreeEntry | None:
    """Returns None for a mode of zero, which is how git writes a missing path."""
    return TreeEntry(mode, id) if int(mode) else None


def files(git: Git, commit: str) -> dict[str, TreeEntry]:
    """Lists every file of a commit, by path."""
    entries: dict[str, TreeEntry] = {}
    for row in git.fields("ls-tree", "-r", commit):
        header, _, path = row.partition("\t")
        mode, _, id = header.split()
        entries[path] = TreeEntry(mode, id)
    return entries


def deltas(git: Git, old: str, new: str) -> dict[str, Delta]:
    """Returns the paths that differ between two commits or trees. Raises GitError if one is missing."""
    comparisons = _diff_tree(git, "--ignore-submodules=none", old, new)
    return comparisons[0].deltas if comparisons else {}


def edits_of(git: Git, commits: Iterable[str]) -> dict[str, dict[str, TreeEntry | None]]:
    """Returns what each commit changed in its parent."""
    edits: dict[str, dict[str, TreeEntry | None]] = {commit: {} for commit in commits}
    for comparison in _diff_tree(git, "--root", "--stdin", stdin=line_joined(edits)):
        edits[comparison.commit] = {path: delta.new for path, delta in comparison.deltas.items()}
    return edits


def compare(git: Git, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Comparison]:
    """Compares each pair of an old and a new commit, and counts the lines, in one git process."""
    if not pairs:
        return {}
    options = ("--ignore-submodules=none", "--numstat", "--always", "--stdin")
    request = line_joined(f"{new} {old}" for old, new in pairs)
    return dict(zip(pairs, _diff_tree(git, *options, stdin=request), strict=True))


def _diff_tree(git: Git, *args: str, stdin: bytes = b"") -> list[Comparison]:
    """Runs `git diff-tree`, and parses its three kinds of field: commit ids, raw rows and line counts."""
    fields = iter(git.fields("diff-tree", "-r", "--no-renames", "--raw", *args, stdin=stdin))
    comparisons: list[Comparison] = []
    for field in fields:
        if field.startswith(":"):
            if not comparisons:  # Git prints a commit id first only with --stdin.
                comparisons.append(Comparison(commit=""))
            old_mode, new_mode, old_id, new_id, _ = field.removeprefix(":").split()
            path = next(fields)
            comparisons[-1].deltas[path] = Delta(entry(old_mode, old_id), entry(new_mode, new_id))
        elif "\t" in field:
            added, removed, _ = field.split("\t", 2)
            if added != "-":  # A binary file has no lines.
                comparisons[-1].added_lines += int(added)
                comparisons[-1].removed_lines += int(removed)
        else:
            comparisons.append(Comparison(commit=field))
    return comparisons


def write(git: Git, onto: str | None, drafts: Sequence[CommitDraft], author: str) -> tuple[Commit, ...]:
    """Writes a chain of commits, one for each draft. The same drafts always get the same ids."""
    script: list[bytes] = []
    for mark, draft in enumerate(drafts, 1):
        message = draft.message.replace("\0", "").rstrip("\n").encode(errors="replace") + b"\n"
        script.append(f"commit refs/draft\nmark :{mark}\ncommitter {author} {draft.time} +0000\n".encode())
        script.append(b"data %d\n%s" % (len(message), message))
        if onto and mark == 1:
            script.append(f"from {onto}\n".encode())
        # Deletions go first, so that a file can take the place of a folder, and the other way round.
        for path, new in draft.edits.items():
            if not new:
                script.append(b"D %s\n" % _quoted(path))
        for path, new in draft.edits.items():
            if new:
                script.append(f"M {new.mode} {new.id} ".encode() + _quoted(path) + b"\n")
        # Git answers with two lines: the commit's id, and a row that holds the id of its tree.
        script.append(f'\nget-mark :{mark}\nls :{mark} ""\n'.encode())
    # Git never writes a branch that was reset, so writers share no lock and a crash leaves none behind.
    script.append(b"reset refs/draft\n\ndone\n")
    exact = git.using(EXACT_CASE)
    lines = exact.run("fast-import", "--quiet", "--done", stdin=b"".join(script)).decode().splitlines()
    return tuple(Commit(id, root.split()[2]) for id, root in zip(lines[::2], lines[1::2], strict=True))


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n]', lambda found: b"\\%03o" % ord(found[0]), os.fsencode(path))
