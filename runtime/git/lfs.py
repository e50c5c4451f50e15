"""Git LFS keeps a file's content beside the repository, so it has to travel by itself."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from .command import Git, line_joined, nul_joined
from .mirror import share
from .trees import TreeEntry, edits_of

POINTER = re.compile(rb"(\w+) blob \d+\nversion \S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n")
"""A blob's header from `cat-file --batch`, then the start of a pointer."""
LARGEST_POINTER = 1024


def send(git: Git, commits: Iterable[str], source: Path, target: Path) -> None:
    """Give `target` the content of the pointers that these commits add."""
    if (source / "objects").is_dir():
        blobs = (new.id for edits in edits_of(git, commits).values() for new in edits.values() if new)
        for path in _objects(git, blobs).values():
            share(source / path, target / path)


def lacking(git: Git, storage: Path, entries: Mapping[str, TreeEntry]) -> list[str]:
    """The paths whose content is not in that storage."""
    rows = git.fields("check-attr", "--cached", "--stdin", "filter", stdin=nul_joined(entries))
    blobs = {
        path: entries[path].id for path, value in zip(rows[::3], rows[2::3], strict=True) if value == "lfs"
    }
    missing = {blob for blob, path in _objects(git, blobs.values()).items() if not (storage / path).exists()}
    return [path for path, blob in blobs.items() if blob in missing]


def _objects(git: Git, blobs: Iterable[str]) -> dict[str, str]:
    """For each blob that is a pointer, where LFS stores its content."""
    if not (asked := line_joined(blobs)):
        return {}
    rows = map(str.split, git.line("cat-file", "--batch-check", stdin=asked).splitlines())
    small = (row[0] for row in rows if row[1] == "blob" and int(row[2]) < LARGEST_POINTER)
    found = POINTER.findall(git.run("cat-file", "--batch", stdin=line_joined(small)))
    return {blob.decode(): (b"objects/%s/%s/%s" % (id[:2], id[2:4], id)).decode() for blob, id in found}
