"""Copies and looks for Git LFS content, which git's own fetches do not carry."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from .command import Git, line_joined, nul_joined
from .mirror import share
from .trees import TreeEntry, edits_of

_POINTER = re.compile(rb"(\w+) blob \d+\nversion \S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n")
"""A blob's header from `cat-file --batch`, then the start of a pointer."""
_MAX_POINTER_BYTES = 1024


def send(git: Git, commits: Iterable[str], source: Path, target: Path) -> None:
    """Copies the content of the pointers that these commits add from one LFS storage to another."""
    if not (source / "objects").is_dir():
        return
    blobs: list[str] = []
    for edits in edits_of(git, commits).values():
        blobs += [new.id for new in edits.values() if new]
    for path in _content_paths(git, blobs).values():
        share(source / path, target / path)


def paths_without_content(git: Git, storage: Path, entries: Mapping[str, TreeEntry]) -> list[str]:
    """Returns the LFS files whose content is missing from the storage."""
    rows = git.fields("check-attr", "--cached", "--stdin", "filter", stdin=nul_joined(entries))
    blobs = {
        path: entries[path].id for path, value in zip(rows[::3], rows[2::3], strict=True) if value == "lfs"
    }
    missing = {
        blob for blob, path in _content_paths(git, blobs.values()).items() if not (storage / path).exists()
    }
    return [path for path, blob in blobs.items() if blob in missing]


def _content_paths(git: Git, blobs: Iterable[str]) -> dict[str, str]:
    """For each blob that is a pointer, returns the path of its content in an LFS storage."""
    request = line_joined(blobs)
    if not request:
        return {}
    rows = [line.split() for line in git.line("cat-file", "--batch-check", stdin=request).splitlines()]
    small = [row[0] for row in rows if row[1] == "blob" and int(row[2]) < _MAX_POINTER_BYTES]
    paths: dict[str, str] = {}
    for match in _POINTER.finditer(git.run("cat-file", "--batch", stdin=line_joined(small))):
        blob, id = match[1].decode(), match[2].decode()
        paths[blob] = f"objects/{id[:2]}/{id[2:4]}/{id}"
    return paths
