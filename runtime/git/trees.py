"""Reads what commits changed, and writes new commits, with no index and no checkout."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from ..model.jobs import Commit
from .command import Git, line_joined

FILE, EXECUTABLE, LINK, FOLDER, SUBMODULE = "100644", "100755", "120000", "040000", "160000"
EXACT_CASE = {"core.ignorecase": "false"}
"""Without it, git gives a new path the spelling of an old one that differs in case alone."""


class TreeEntry(Struct, frozen=True):
    mode: str
    id: str


class Delta(Struct, frozen=True):
    old: TreeEntry | None
    new: TreeEntry | None


class Comparison(Struct, frozen=True):
    deltas: dict[str, Delta]
    lines: dict[str, tuple[int, int]]
    """Added and removed, by path."""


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
    return TreeEntry(mode, id) if int(mode) else None


def files(git: Git, commit: str) -> dict[str, TreeEntry]:
    found: dict[str, TreeEntry] = {}
    for row in git.fields("ls-tree", "-r", commit):
        facts, _, path = row.partition("\t")
        mode, _, id = facts.split()
        found[path] = TreeEntry(mode, id)
    return found


def deltas(git: Git, old: str, new: str) -> dict[str, Delta]:
    fields = git.fields("diff-tree", "-r", "--no-renames", "--ignore-submodules=none", old, new)
    return {path: _delta(line) for line, path in zip(fields[::2], fields[1::2], strict=True)}


def edits_of(git: Git, commits: Iterable[str]) -> dict[str, dict[str, TreeEntry | None]]:
    """What each commit changed in its parent."""
    found: dict[str, dict[str, TreeEntry | None]] = {commit: {} for commit in commits}
    fields = iter(
        git.fields("diff-tree", "-r", "--root", "--no-renames", "--stdin", stdin=line_joined(found))
    )
    commit = ""
    for field in fields:
        if field.startswith(":"):
            found[commit][next(fields)] = _delta(field).new
        else:
            commit = field
    return found


def compare(git: Git, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Comparison]:
    """For each old and new commit, in one process."""
    options = ("-r", "--no-renames", "--ignore-submodules=none", "--raw", "--numstat", "--always", "--stdin")
    asked = line_joined(f"{new} {old}" for old, new in pairs)
    fields = iter(git.fields("diff-tree", *options, stdin=asked) if pairs else ())
    found: list[Comparison] = []
    for field in fields:
        if field.startswith(":"):
            found[-1].deltas[next(fields)] = _delta(field)
        elif "\t" in field:
            added, removed, path = field.split("\t", 2)
            found[-1].lines[path] = (0, 0) if added == "-" else (int(added), int(removed))
        else:
            found.append(Comparison({}, {}))
    return dict(zip(pairs, found, strict=True))


def write(git: Git, onto: str | None, drafts: Sequence[CommitDraft], author: str) -> tuple[Commit, ...]:
    """One commit for each draft, each above the one before. The same drafts give the same commits."""
    script: list[bytes] = []
    for mark, draft in enumerate(drafts, 1):
        message = draft.message.replace("\0", "").rstrip("\n").encode(errors="replace") + b"\n"
        script.append(f"commit refs/draft\nmark :{mark}\ncommitter {author} {draft.time} +0000\n".encode())
        script.append(b"data %d\n%s" % (len(message), message))
        if onto and mark == 1:
            script.append(f"from {onto}\n".encode())
        # Deletions go first, so that a file can take the place of a folder, and the other way round.
        script += (b"D %s\n" % _quoted(path) for path, new in draft.edits.items() if not new)
        script += (
            f"M {new.mode} {new.id} ".encode() + _quoted(path) + b"\n"
            for path, new in draft.edits.items()
            if new
        )
        script.append(f'\nget-mark :{mark}\nls :{mark} ""\n'.encode())
    # An emptied branch is never written, so writers share no lock and a crash leaves none.
    script.append(b"reset refs/draft\n\ndone\n")
    exact = git.using(EXACT_CASE)
    lines = exact.run("fast-import", "--quiet", "--done", stdin=b"".join(script)).decode().splitlines()
    return tuple(Commit(id, root.split()[2]) for id, root in zip(lines[::2], lines[1::2], strict=True))


def _delta(line: str) -> Delta:
    old_mode, new_mode, old, new, _ = line.removeprefix(":").split()
    return Delta(entry(old_mode, old), entry(new_mode, new))


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n]', lambda found: b"\\%03o" % ord(found[0]), os.fsencode(path))
