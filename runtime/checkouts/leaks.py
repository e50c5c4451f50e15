"""Finds the secrets that a change would add to the repository, and removes them."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from ...compiler.text.secrets import keys_in
from ..git.command import GitError, error_text, split
from ..git.store import Store
from ..git.trees import EXECUTABLE, FILE, Delta, TreeEntry
from ..processes import masking

_CHUNK_SIZE = 1 << 20
_OVERLAP = 1 << 16
"""Files are searched in chunks that overlap by more than the length of any secret."""
_LFS_OBJECT = re.compile(r"^\+oid sha256:([0-9a-f]{64})$", re.MULTILINE)


class _Findings(Struct, frozen=True):
    secrets: set[str]
    """Git searches line by line, so each line of a multi-line secret is a separate entry."""
    lfs_objects: set[str]


def without_secrets(
    store: Store, parent: str, commit: str, deltas: Mapping[str, Delta]
) -> dict[str, TreeEntry | None]:
    """Returns a replacement for each changed file that holds a secret which the parent lacks.

    The replacement is a masked version of the file where that is possible, and otherwise its old version.
    """
    with tempfile.NamedTemporaryFile(dir=store.folder) as patch:
        options = ("-r", "--no-renames", "--text", "--unified=0", "--irreversible-delete", "--no-textconv")
        store.git.run("diff-tree", *options, f"--output={patch.name}", parent, commit)
        found = _search(Path(patch.name), is_patch=True)
    new_secrets = _absent_from(store, parent, found.secrets)
    # Git sees only an LFS file's pointer, so such a file is found by the id of its content.
    leaking_objects: set[str] = set()
    for id in found.lfs_objects:
        if _absent_from(store, parent, _secrets_in_lfs_object(store, id)):
            leaking_objects.add(id)
    if not (new_secrets or leaking_objects):
        return {}
    matches = split(_grep(store, commit, new_secrets | leaking_objects, "-l", "-z"))
    files_with_secrets = {row.partition(":")[2] for row in matches}
    fixes: dict[str, TreeEntry | None] = {}
    for path, delta in deltas.items():
        if not delta.new:
            continue
        if any(secret in path for secret in new_secrets):
            fixes[path] = delta.old
        elif path in files_with_secrets:
            fixes[path] = _masked_blob(store, delta.new, new_secrets) or delta.old
        elif delta.new.mode not in (FILE, EXECUTABLE) and _masked_blob(store, delta.new, new_secrets):
            fixes[path] = delta.old  # Git does not search the targets of links.
    return fixes


def _search(file: Path, *, is_patch: bool) -> _Findings:
    found = _Findings(set(), set())
    tail = ""
    with file.open(encoding="utf-8", errors="surrogateescape", newline="") as stream:
        while chunk := stream.read(_CHUNK_SIZE):
            text = tail + chunk
            tail = text[-_OVERLAP:]
            if is_patch:
                if "+oid " in text:  # This test is much quicker than the pattern.
                    found.lfs_objects.update(_LFS_OBJECT.findall(text))
                text = text.replace("\n+", "\n")
            found.secrets.update(keys_in(text))
            for value in masking.values():
                if value in text:
                    lines = map(str.strip, value.split("\n"))
                    found.secrets.update(line for line in lines if len(line) >= masking.SHORTEST)
    return found


def _secrets_in_lfs_object(store: Store, id: str) -> set[str]:
    file = store.mirror / "lfs/objects" / id[:2] / id[2:4] / id
    return _search(file, is_patch=False).secrets if file.is_file() else set()


def _absent_from(store: Store, commit: str, texts: set[str]) -> set[str]:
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


def _masked_blob(store: Store, entry: TreeEntry, found: Collection[str]) -> TreeEntry | None:
    """Returns None if masking changes nothing, or would only damage a binary file."""
    original = content = store.git.run("cat-file", "blob", entry.id)
    for secret in sorted(found, key=len, reverse=True):
        content = content.replace(os.fsencode(secret), masking.MASK.encode())
    if content == original or b"\0" in content:
        return None
    return TreeEntry(entry.mode, store.git.line("hash-object", "-w", "--stdin", stdin=content))
