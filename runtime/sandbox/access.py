"""What confined code may do with a path, whichever mechanism enforces it."""

import os
from pathlib import Path
from typing import Literal

from .home_folder import entries_of

Access = Literal["none", "read", "write", "link"]
"""`link` marks a symbolic link on the way to an open path. It must stay when its folder is hidden."""
Rules = dict[Path, Access]
"""Paths that exist, with no link among their parents. The innermost rule holds; the default is `read`."""

_MOST_LINKS = 40
_MOST_ENTRIES = 500
"""Of one folder. The rules reach an agent CLI in one argument, which Linux limits to 128 KB."""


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


def hidden_entry_by_entry(rules: Rules, *kept_whole: Path) -> Rules:
    """For a sandbox that cannot open a path, or keep a link, inside a hidden folder.

    Such a folder stays visible, and each entry that leads to nothing open is hidden by itself.
    """
    rules = simplified(rules)
    on_the_way = {parent for path, access in rules.items() if access != "none" for parent in path.parents}
    on_the_way -= {path for path in on_the_way for whole in kept_whole if path.is_relative_to(whole)}
    result: Rules = {path: access for path, access in rules.items() if access != "link"}
    for folder in (folder for folder in on_the_way if access_to(folder, rules) == "none"):
        result.pop(folder, None)
        for entry in sorted(entries_of(folder), key=_secrets_first)[:_MOST_ENTRIES]:
            # What a link leads to has a rule of its own.
            if not (entry.is_symlink() or Path(entry) in on_the_way):
                result.setdefault(Path(entry), "none")
    return simplified(result)


def _secrets_first(entry: os.DirEntry[str]) -> tuple[bool, bool]:
    """Dotfiles and folders are the likeliest to hold secrets."""
    return not entry.name.startswith("."), not entry.is_dir(follow_symlinks=False)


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
