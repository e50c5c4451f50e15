"""Finds the agent files among some paths, and hands each to its importer."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..resolve.catalog import Catalog
from ..sources import is_yaml
from . import claude, crew_files, crewai
from .result import ImportNote, ImportResult, Unreadable

_HOLD_NO_AGENTS = ("node_modules", "site-packages", "skills", "commands")
_CREW_FILE = re.compile(r"(?i)(.*[-_.])?(agents|tasks)([-_.].*)?\.ya?ml")


def scan_paths(paths: Sequence[Path], catalog: Catalog) -> ImportResult:
    result = ImportResult(catalog)
    files = {file.resolve(): file for path in paths for file in _files(path, result)}.values()
    subagents: dict[str, None] = {}
    crews: dict[Path, list[Path]] = {}
    for file in files:
        if is_yaml(file.name):
            crews.setdefault(file.parent.resolve(), []).append(file)
        elif role := _subagent(result, file):
            subagents[role] = None
    if subagents:
        claude.add_blueprint(result, list(subagents), str(paths[0]))
    for crew in filter(None, (crew_files.read(result, together) for together in crews.values())):
        crewai.add_crew(result, crew)
    return result


def _subagent(result: ImportResult, file: Path) -> str | None:
    try:
        return claude.add_role(result, file)
    except Unreadable as error:
        result.failed.append(ImportNote(str(file), str(error)))
        return None


def _files(path: Path, result: ImportResult) -> Iterator[Path]:
    """Follows links. A folder that is reached twice is searched once."""
    if not path.is_dir():
        yield path
        return

    def note_unreadable(error: OSError) -> None:
        result.failed.append(ImportNote(str(error.filename), f"the folder cannot be read: {error.strerror}"))

    searched: set[Path] = set()
    for name, inner, names in os.walk(path, onerror=note_unreadable, followlinks=True):
        folder = Path(name)
        # A link to a folder above would widen the search to what the user did not name.
        if folder.resolve() in searched or folder.resolve() in path.resolve().parents:
            inner.clear()
            continue
        searched.add(folder.resolve())
        inner[:] = sorted(filter(_may_hold_agents, inner))
        for file in (folder / name for name in sorted(names)):
            if file.is_file():
                if _may_be_agents(file.name):
                    yield file
            elif file.is_symlink() and (_may_be_agents(file.name) or "agents" in file.absolute().parts):
                result.skipped.append(
                    ImportNote(str(file), f"it links to {file.readlink()}, which is no file or folder")
                )


def _may_hold_agents(folder: str) -> bool:
    return folder == ".claude" or not (folder.startswith(".") or folder in _HOLD_NO_AGENTS)


def _may_be_agents(name: str) -> bool:
    markdown = name.lower().endswith(".md") and name != "SKILL.md"
    return not name.startswith(".") and (markdown or bool(_CREW_FILE.fullmatch(name)))
