"""What confined code may do with a path, whichever mechanism enforces it."""

import os
from pathlib import Path
from typing import Literal

Access = Literal["none", "read", "write", "link"]
"""`link` marks a symbolic link on the way to an open path. It must stay when its folder is hidden."""
Rules = dict[Path, Access]
"""Paths that exist, with no link among their parents. The innermost rule holds; the default is `read`."""

_MOST_LINKS = 40


def existing(access: Access, *paths: Path) -> Rules:
    """Rules for those of the paths that exist."""
    rules: Rules = {}
    for path in paths:
        if not os.access(path, os.F_OK):
            continue
        real = path.resolve()
        if access != "none" and real != path:
            rules |= dict.fromkeys(_links_on_the_way(path), "link")
        rules[real] = access
    return rules


def access_to(path: Path, rules: Rules) -> Access:
    """The access that holds for a real path."""
    for candidate in (path, *path.parents):
        if candidate in rules:
            return rules[candidate]
    return "read"


def outermost_first(rules: Rules) -> Rules:
    return dict(sorted(rules.items(), key=lambda rule: len(rule[0].parts)))


def simplified(rules: Rules) -> Rules:
    """Drops the rules that change nothing, because each rule slows the start of every command."""
    kept: Rules = {}
    for path, access in outermost_first(rules).items():
        inherited = access_to(path, kept)
        is_needed = inherited == "none" if access == "link" else inherited != access
        if is_needed:
            kept[path] = access
    return kept


def _links_on_the_way(path: Path) -> list[Path]:
    links: list[Path] = []
    reached = Path("/")
    remaining = list(path.absolute().parts)
    while remaining and len(links) < _MOST_LINKS:
        step = Path(os.path.normpath(reached / remaining.pop(0)))
        if step.is_symlink():
            links.append(step)
            remaining = [*step.readlink().parts, *remaining]
        else:
            reached = step
    return links
