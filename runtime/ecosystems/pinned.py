"""Puts the base's command files back in a gate's checkout, so that no agent can change what runs."""

import json
from pathlib import Path

from ..model.jobs import CheckCommand
from .discovery import makefile

_PUT_BACK = (
    "The change alters what `make {target}` runs, so the base's Makefile was used in its place. "
    "A change may add files to that target, and edit the rules and variables that it does not use itself."
)


def restore(check_command: CheckCommand, folder: Path) -> str:
    """Gives what to tell of it, should the command fail."""
    current = {name: _text(folder / name) for name in check_command.pinned}
    if check_command.command[0] == "make":
        wanted, note = _makefiles(check_command, current)
    else:
        wanted, note = (
            {name: _with_scripts(current[name], check_command.pinned[name]) for name in current},
            "",
        )
    for name, text in wanted.items():
        path = folder / name
        is_inside = path.parent.is_dir() and path.parent.resolve().is_relative_to(folder.resolve())
        if is_inside and text != current[name]:
            path.unlink(missing_ok=True)  # It may be a link, which writing would follow.
            path.write_text(text, "utf-8")
    return note


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""


def _makefiles(check_command: CheckCommand, current: dict[str, str]) -> tuple[dict[str, str], str]:
    name, target = check_command.command[-2:]
    base, now = makefile.parse(check_command.pinned.values()), makefile.parse(current.values())
    is_fair = makefile.checks_the_same(target, base, now)
    files = current if is_fair else check_command.pinned
    # A file with the target's name must not make it "up to date".
    phony = {name: f"{files[name]}\n.PHONY: {target}\n"}
    return files | phony, "" if is_fair else _PUT_BACK.format(target=target)


def _with_scripts(current: str, scripts: str) -> str:
    """Only a manifest's scripts are fixed: its dependencies and exports are the agents' to change."""
    if not current:
        return current
    manifest, fixed = json.loads(current), json.loads(scripts)
    if dict(manifest).get("scripts", {}) == fixed:
        return current
    return json.dumps(manifest | {"scripts": fixed}, indent=2, ensure_ascii=False) + "\n"
