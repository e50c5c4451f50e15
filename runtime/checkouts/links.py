"""Finds the symbolic links that would lead out of the repository, or replace a folder of the user's."""

import os
import posixpath
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from ..git import trees
from ..git.command import Git, line_joined, nul_joined, split
from ..git.store import Store
from ..git.trees import LINK, Delta, TreeEntry
from .disk import folders_of

MOST_LINKS_FOLLOWED = 64
"""More than any system follows in one path, so a longer chain leads nowhere."""


def leading_out(git: Git, parent: str, deltas: Mapping[str, Delta]) -> set[str]:
    """The changed links that lead out, or through which another link now does."""
    changed = {path for path, delta in deltas.items() if delta.new and delta.new.mode == LINK}
    if not changed:
        return set()
    old_tree = trees.files(git, parent)
    new_tree = {path: entry for path, entry in old_tree.items() if path not in deltas}
    new_tree |= {path: delta.new for path, delta in deltas.items() if delta.new}
    old_links, new_links = _targets(git, old_tree), _targets(git, new_tree)
    old_folders, new_folders = folders_of(old_tree), folders_of(new_tree)
    old_exits = {path for path in old_links if _way_out(path, old_links, old_folders)}
    moved = {_aim(path, old_links[path]) for path in old_exits if path not in new_tree}
    found: set[str] = set()
    for path, target in new_links.items():
        is_known = _aim(path, target) in moved if path in changed else path in old_exits
        followed = [] if is_known else _way_out(path, new_links, new_folders)
        if followed:
            found.update([path] if path in changed else changed.intersection(followed))
    return found


def over_ignored_folders(store: Store, parent: str, deltas: Mapping[str, Delta]) -> set[str]:
    """The new links at paths where a folder, or all that is in it, would be ignored.

    A rule such as `data/` does not ignore a link, and git deletes an ignored folder to make room for one.
    """
    new = {path for path, delta in deltas.items() if delta.new and delta.new.mode == LINK and not delta.old}
    if not new:
        return set()
    tree, above = trees.files(store.git, parent), folders_of(new) | new
    with tempfile.TemporaryDirectory(dir=store.folder) as scratch:
        root = Path(scratch, "tree")
        for path in new:
            (root / path).mkdir(parents=True, exist_ok=True)
        for path in {".gitignore", *(f"{folder}/.gitignore" for folder in above)} & tree.keys():
            if not (root / path).is_dir():
                (root / path).write_bytes(store.git.run("cat-file", "blob", tree[path].id))
        git = store.at(root, Path(scratch, "index"))
        names = nul_joined(f"./{path}/any-file" for path in new)
        ignored = split(git.attempt("check-ignore", "-z", "--no-index", "--stdin", stdin=names).stdout)
    return {posixpath.dirname(path).removeprefix("./") for path in ignored}


def _aim(link: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), target))


def _way_out(link: str, links: Mapping[str, str], folders: Collection[str]) -> list[str]:
    """Resolves a link as the system would. Returns the links followed if that leaves the tree."""
    followed: list[str] = []
    place: list[str] = []
    todo = link.split("/")[::-1]
    while todo and len(followed) < MOST_LINKS_FOLLOWED:
        name = todo.pop()
        path = "/".join([*place, name])
        if name == "..":
            # A name that is no folder of this tree may be a link where the branch is merged.
            if "/".join(place) not in folders:
                return followed
            place.pop()
        elif name.lower() == ".git":
            return followed
        elif path in links:
            followed.append(path)
            if links[path].startswith("/"):
                return followed
            todo += links[path].split("/")[::-1]
        elif name not in ("", "."):
            place.append(name)
    return []


def _targets(git: Git, tree: Mapping[str, TreeEntry]) -> dict[str, str]:
    ids = {path: entry.id for path, entry in tree.items() if entry.mode == LINK}
    output = git.run("cat-file", "--batch=%(objectsize)", stdin=line_joined(ids.values()))
    targets: dict[str, str] = {}
    position = 0
    for path in ids:
        start = output.index(b"\n", position) + 1
        end = start + int(output[position:start])
        targets[path], position = os.fsdecode(output[start:end]), end + 1
    return targets
