"""Finds the secrets that a change would add to the repository, and takes them out."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from ...compiler.secrets import keys_in
from ..git.command import GitError, error_text, split
from ..git.store import Store
from ..git.trees import EXECUTABLE, FILE, Delta, TreeEntry
from ..processes import masking

CHUNK = 1 << 20
OVERLAP = 1 << 16
"""Files are searched in chunks that overlap by more than the length of any secret."""
_LFS_OBJECT = re.compile(r"^\+oid sha256:([0-9a-f]{64})$", re.MULTILINE)


class Findings(Struct, frozen=True):
    secrets: set[str]
    """Git searches line by line, so a secret of several lines is held as its lines."""
    lfs_objects: set[str]


def without_secrets(
    store: Store, parent: str, commit: str, deltas: Mapping[str, Delta]
) -> dict[str, TreeEntry | None]:
    """For each changed file with a secret that the parent lacks: a masked version, or else the old one."""
    with tempfile.NamedTemporaryFile(dir=store.folder) as patch:
        options = ("-r", "--no-renames", "--text", "--unified=0", "--irreversible-delete", "--no-textconv")
        store.git.run("diff-tree", *options, f"--output={patch.name}", parent, commit)
        found = _search(Path(patch.name), is_patch=True)
    new = _not_in(store, parent, found.secrets)
    pointers = {id for id in found.lfs_objects if _not_in(store, parent, _in_lfs_object(store, id))}
    if not (new or pointers):
        return {}
    holders = {row.partition(":")[2] for row in split(_grep(store, commit, new | pointers, "-l", "-z"))}
    fixes: dict[str, TreeEntry | None] = {}
    for path, delta in deltas.items():
        if not delta.new:
            continue
        if any(secret in path for secret in new):
            fixes[path] = delta.old
        elif path in holders:
            fixes[path] = _masked(store, delta.new, new) or delta.old
        elif delta.new.mode not in (FILE, EXECUTABLE) and _masked(store, delta.new, new):
            fixes[path] = delta.old  # Git does not search the targets of links.
    return fixes


def _search(file: Path, *, is_patch: bool) -> Findings:
    found = Findings(set(), set())
    tail = ""
    with file.open(encoding="utf-8", errors="surrogateescape", newline="") as stream:
        while chunk := stream.read(CHUNK):
            text = tail + chunk
            tail = text[-OVERLAP:]
            if is_patch:
                found.lfs_objects.update(_LFS_OBJECT.findall(text) if "+oid " in text else ())
                text = text.replace("\n+", "\n")
            found.secrets.update(keys_in(text))
            for value in masking.values():
                if value in text:
                    lines = map(str.strip, value.split("\n"))
                    found.secrets.update(line for line in lines if len(line) >= masking.SHORTEST)
    return found


def _in_lfs_object(store: Store, id: str) -> set[str]:
    file = store.mirror / "lfs/objects" / id[:2] / id[2:4] / id
    return _search(file, is_patch=False).secrets if file.is_file() else set()


def _not_in(store: Store, commit: str, texts: set[str]) -> set[str]:
    if not texts:
        return set()
    matches = os.fsdecode(_grep(store, commit, texts, "-h", "--only-matching"))
    return {text for text in texts if text not in matches}


def _grep(store: Store, commit: str, texts: Iterable[str], *options: str) -> bytes:
    """The texts go on stdin, since other users can read a command line."""
    patterns = os.fsencode("".join(f"{text}\n" for text in texts))
    done = store.git.attempt("grep", "--text", "--fixed-strings", *options, "-f", "-", commit, stdin=patterns)
    if done.returncode > 1:
        raise GitError(f"git grep failed: {error_text(done)}")
    return done.stdout


def _masked(store: Store, entry: TreeEntry, found: Collection[str]) -> TreeEntry | None:
    """Returns None if masking changes nothing, or would only damage a binary file."""
    original = content = store.git.run("cat-file", "blob", entry.id)
    for secret in sorted(found, key=len, reverse=True):
        content = content.replace(os.fsencode(secret), masking.MASK.encode())
    if content == original or b"\0" in content:
        return None
    return TreeEntry(entry.mode, store.git.line("hash-object", "-w", "--stdin", stdin=content))
