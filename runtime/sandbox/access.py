"""What sandboxed code may do with a path, whichever mechanism enforces it."""

import os
from pathlib import Path
from typing import Literal

from ..ecosystems.toolkit.user_files import entries_of

Access = Literal["none", "read", "write", "link"]
"""`link` marks a symbolic link on the way to an open path. It must stay when its folder is hidden."""
Rules = dict[Path, Access]
"""Each path exists and has no link among its parents. The innermost rule applies. The default is `read`."""

_MAX_LINKS = 40
_MAX_ENTRIES = 500
"""The limit for one folder. The rules reach an agent CLI in one argument, which Linux limits to 128 KB."""


def existing(access: Access, *paths: Path) -> Rules:
    """Returns rules for those of the paths that exist."""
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
    """Returns the access that applies to a path with no links in it."""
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
        if access == "link" and inherited != "none":
            continue
        if access != inherited:
            kept[path] = access
    return kept


def hidden_entry_by_entry(rules: Rules, *kept_whole: Path) -> Rules:
    """Rewrites the rules for a sandbox that cannot open a path, or keep a link, inside a hidden folder.

    Such a folder stays visible, and each entry that leads to nothing open is hidden by itself.
    """
    rules = simplified(rules)
    on_the_way: set[Path] = set()
    for path, access in rules.items():
        if access != "none":
            on_the_way.update(path.parents)
    for whole in kept_whole:
        on_the_way = {path for path in on_the_way if not path.is_relative_to(whole)}
    result: Rules = {path: access for path, access in rules.items() if access != "link"}
    for folder in on_the_way:
        if access_to(folder, rules) != "none":
            continue
        result.pop(folder, None)
        for entry in sorted(entries_of(folder), key=_secrets_first)[:_MAX_ENTRIES]:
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
    while remaining and len(links) < _MAX_LINKS:
        step = Path(os.path.normpath(reached / remaining.pop(0)))
        if step.is_symlink():
            links.append(step)
            remaining = [*step.readlink().parts, *remaining]
        else:
            reached = step
    return links
