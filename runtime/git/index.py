"""Records files in a private git index, and asks what is on disk without following links."""

import hashlib
import os
import stat
from collections.abc import Collection
from pathlib import Path

from ...compiler.globs import parents
from .command import Git, GitError, error_text, nul_joined
from .trees import EXACT_CASE, Delta, Edits, TreeEntry


def stage(git: Git, paths: Collection[str]) -> None:
    """Records these paths as they are on disk. Anything but a file or a link counts as deleted."""
    present = {path for path in paths if is_content(git.folder, path)}
    drop(git, [path for path in paths if path not in present])
    if present:
        options = ("--add", "--remove", "--replace", "-z", "--stdin")
        done = git.using(EXACT_CASE).attempt("update-index", *options, stdin=nul_joined(sorted(present)))
        # Git skips a name that it forbids, such as `.GIT`, and still exits 0.
        if done.returncode or b"Ignoring path" in done.stderr:
            raise GitError(error_text(done))


def put(git: Git, edits: Edits) -> None:
    """Records entries whose objects git already has."""
    drop(git, [path for path, new in edits.items() if not new])
    rows = [f"{new.mode} {new.id}\t{path}" for path, new in edits.items() if new]
    if rows:
        git.using(EXACT_CASE).run(
            "update-index", "--add", "--replace", "-z", "--index-info", stdin=nul_joined(rows)
        )


def drop(git: Git, paths: Collection[str]) -> None:
    if paths:
        git.using(EXACT_CASE).run("update-index", "--force-remove", "-z", "--stdin", stdin=nul_joined(paths))


def entries(git: Git) -> dict[str, TreeEntry]:
    found: dict[str, TreeEntry] = {}
    for row in git.fields("ls-files", "--stage"):
        header, _, path = row.partition("\t")
        mode, id, _ = header.split()
        found[path] = TreeEntry(mode, id)
    return found


def is_verbatim(file: Path, delta: Delta) -> bool:
    """Whether a file that git reports as changed has exactly the bytes of its old version.

    This happens to a file that was committed against the rules for its line endings or its filter.
    """
    old, new = delta.old, delta.new
    if not (old and new and old.mode == new.mode and kind_of(file) == stat.S_IFREG):
        return False
    algorithm = "sha1" if len(old.id) == 40 else "sha256"
    digest = hashlib.new(algorithm, b"blob %d\0" % file.stat().st_size)
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: digest).hexdigest() == old.id


def is_content(root: Path, path: str) -> bool:
    """Whether the path is a file or a link, with no link among the folders above it."""
    if not all(stat.S_ISDIR(kind_of(root / folder)) for folder in parents(path)):
        return False
    return kind_of(root / path) in (stat.S_IFREG, stat.S_IFLNK)


def kind_of(path: Path) -> int:
    """Returns the file type, such as `stat.S_IFDIR`, without following a link, or 0 if nothing is there."""
    try:
        return stat.S_IFMT(os.lstat(path).st_mode)
    except (OSError, ValueError):
        return 0
