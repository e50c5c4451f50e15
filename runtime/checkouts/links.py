"""Finds the symbolic links by which a change would lead out of the repository."""

import os
import posixpath
from collections.abc import Collection, Mapping

from ..git import trees
from ..git.command import Git, line_joined
from ..git.trees import LINK, Delta, TreeEntry
from .disk import folders_of

_MAX_LINKS_FOLLOWED = 64
"""No system follows so many links in one path, so a longer chain leads nowhere."""


def escaping_links(git: Git, parent: str, deltas: Mapping[str, Delta]) -> set[str]:
    """Returns the changed links that lead out of the repository, or that make another link do so."""
    changed = {path for path, delta in deltas.items() if delta.new and delta.new.mode == LINK}
    if not changed:
        return set()
    old_tree = trees.files(git, parent)
    new_tree = {path: entry for path, entry in old_tree.items() if path not in deltas}
    new_tree |= {path: delta.new for path, delta in deltas.items() if delta.new}
    old_links, new_links = _link_targets(git, old_tree), _link_targets(git, new_tree)
    old_folders, new_folders = folders_of(old_tree), folders_of(new_tree)

    # A link that already led out is the user's choice. It may stay, and it may be moved.
    escaped_before = {path for path in old_links if _escape_route(path, old_links, old_folders)}
    moved = {_destination(path, old_links[path]) for path in escaped_before if path not in new_tree}
    escaping: set[str] = set()
    for path, target in new_links.items():
        if path in changed:
            if _destination(path, target) not in moved and _escape_route(path, new_links, new_folders):
                escaping.add(path)
        elif path not in escaped_before:
            escaping |= changed.intersection(_escape_route(path, new_links, new_folders))
    return escaping


def _destination(link: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), target))


def _escape_route(link: str, links: Mapping[str, str], folders: Collection[str]) -> list[str]:
    """Resolves a link as the system would. Returns the links followed if it leaves the tree, or else []."""
    followed: list[str] = []
    position: list[str] = []
    remaining = link.split("/")[::-1]
    while remaining and len(followed) < _MAX_LINKS_FOLLOWED:
        name = remaining.pop()
        path = "/".join([*position, name])
        if name == "..":
            # A name that is not a folder in this tree may be a link where the branch is merged.
            if "/".join(position) not in folders:
                return followed
            position.pop()
        elif name.lower() == ".git":
            return followed
        elif path in links:
            followed.append(path)
            if links[path].startswith("/"):
                return followed
            remaining += links[path].split("/")[::-1]
        elif name not in ("", "."):
            position.append(name)
    return []


def _link_targets(git: Git, tree: Mapping[str, TreeEntry]) -> dict[str, str]:
    ids = {path: entry.id for path, entry in tree.items() if entry.mode == LINK}
    output = git.run("cat-file", "--batch=%(objectsize)", stdin=line_joined(ids.values()))
    targets: dict[str, str] = {}
    position = 0
    for path in ids:
        start = output.index(b"\n", position) + 1
        end = start + int(output[position:start])
        targets[path] = os.fsdecode(output[start:end])
        position = end + 1
    return targets
