"""Finds the agent files among some paths, and hands each to its importer."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..resolve.catalog import Catalog
from ..sources import is_yaml
from . import claude, crew_files, crewai
from .result import ImportNote, ImportResult, Unreadable

_SKIPPED_FOLDERS = ("node_modules", "site-packages", "skills", "commands")
_CREW_FILE = re.compile(r"(?i)(.*[-_.])?(agents|tasks)([-_.].*)?\.ya?ml")


def scan_paths(paths: Sequence[Path], catalog: Catalog) -> ImportResult:
    result = ImportResult(catalog)
    files: dict[Path, Path] = {}  # They are kept by real path, since links can lead to a file twice.
    for path in paths:
        files.update((file.resolve(), file) for file in _candidate_files(path, result))
    subagents: dict[str, None] = {}
    crews: dict[Path, list[Path]] = {}
    for file in files.values():
        if is_yaml(file.name):
            crews.setdefault(file.parent.resolve(), []).append(file)
        elif role := _import_subagent(result, file):
            subagents[role] = None
    if subagents:
        claude.add_blueprint(result, list(subagents), str(paths[0]))
    for crew_paths in crews.values():
        if crew := crew_files.read(result, crew_paths):
            crewai.add_crew(result, crew)
    return result


def _import_subagent(result: ImportResult, file: Path) -> str | None:
    try:
        return claude.add_role(result, file)
    except Unreadable as error:
        result.failed.append(ImportNote(str(file), str(error)))
        return None


def _candidate_files(path: Path, result: ImportResult) -> Iterator[Path]:
    """Yields the files that may hold agents. It follows links, and searches each folder once."""
    if not path.is_dir():
        yield path
        return

    def note_unreadable(error: OSError) -> None:
        result.failed.append(ImportNote(str(error.filename), f"the folder cannot be read: {error.strerror}"))

    searched: set[Path] = set()
    for name, subfolders, names in os.walk(path, onerror=note_unreadable, followlinks=True):
        folder = Path(name)
        # A link to a folder above would widen the search to what the user did not name.
        if folder.resolve() in searched or folder.resolve() in path.resolve().parents:
            subfolders.clear()
            continue
        searched.add(folder.resolve())
        subfolders[:] = sorted(filter(_may_hold_agents, subfolders))
        for file_name in sorted(names):
            file = folder / file_name
            if file.is_file():
                if _may_be_agents(file.name):
                    yield file
            elif file.is_symlink() and (_may_be_agents(file.name) or "agents" in file.absolute().parts):
                result.skipped.append(
                    ImportNote(str(file), f"it links to {file.readlink()}, which is no file or folder")
                )


def _may_hold_agents(folder: str) -> bool:
    return folder == ".claude" or not (folder.startswith(".") or folder in _SKIPPED_FOLDERS)


def _may_be_agents(name: str) -> bool:
    markdown = name.lower().endswith(".md") and name != "SKILL.md"
    return not name.startswith(".") and (markdown or bool(_CREW_FILE.fullmatch(name)))
