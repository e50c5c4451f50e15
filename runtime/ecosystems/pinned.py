"""Puts the base's command files back in a gate's checkout, so that no agent can change what runs."""

from pathlib import Path

from ..model.jobs import CheckCommand
from .ecosystem import PinnedFiles
from .table import ECOSYSTEMS


def restore(command: CheckCommand, folder: Path) -> str:
    """Returns a note to add to the command's output if it fails."""
    if not command.pinned:
        return ""
    current = {name: _read(folder / name) for name in command.pinned}
    wanted = _wanted(command, current)
    for name, text in wanted.texts.items():
        path = folder / name
        is_inside = path.parent.is_dir() and path.parent.resolve().is_relative_to(folder.resolve())
        if is_inside and text != current[name]:
            path.unlink(missing_ok=True)  # It may be a link, which writing would follow.
            path.write_text(text, "utf-8")
    return wanted.note


def _wanted(command: CheckCommand, current: dict[str, str]) -> PinnedFiles:
    for ecosystem in ECOSYSTEMS:
        if ecosystem.pin and (files := ecosystem.pin(command, current)):
            return files
    return PinnedFiles(command.pinned)


def _read(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
