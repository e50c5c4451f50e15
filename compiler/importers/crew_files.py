"""Reads a crew's agents and tasks from its YAML files, and merges in what its code sets."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from .. import sources
from ..plan import Json
from ..values import kind_of
from ..yaml.document import Document
from . import crew_code
from .result import ImportNote, ImportResult, Unreadable

# The keys by which an entry is recognised as an agent or a task.
_TYPICAL_KEYS = {"agents": ("role", "goal", "backstory"), "tasks": ("description", "expected_output")}


class Member(Struct, frozen=True):
    """An agent or a task."""

    keys: Json
    source: str


class Crew(Struct, frozen=True):
    name: str
    agents: dict[str, Member]
    tasks: dict[str, Member]
    """The tasks, in the order in which they run."""
    code: crew_code.CrewCode


def read(result: ImportResult, paths: Sequence[Path]) -> Crew | None:
    """Reads files of one folder. If one is unreadable it returns None, since half a crew would mislead."""
    folder = paths[0].parent
    found: dict[str, dict[str, Member]] = {"agents": {}, "tasks": {}}
    if not all(_add_file(result, path, found) for path in paths) or not any(found.values()):
        return None
    # A user who names only agents.yaml also means the tasks.yaml beside it, and the other way round.
    missing_sections = [section for section, members in found.items() if not members]
    for section in missing_sections:
        for path in (folder / f"{section}.yaml", folder / f"{section}.yml"):
            if path.is_file() and path not in paths and not _add_file(result, path, found):
                return None
    code = crew_code.find_crew_code(folder, {*found["agents"], *found["tasks"]})
    home = folder.resolve()
    if home.name == "config":
        home = home.parent
    agents = _with_code(found["agents"], code.keywords("agents"))
    tasks = _with_code(found["tasks"], code.keywords("tasks"))
    return Crew(home.name, agents, tasks, code)


def _add_file(result: ImportResult, path: Path, found: dict[str, dict[str, Member]]) -> bool:
    """Adds the file's agents and tasks to `found`. Returns False if it cannot be read."""
    try:
        for section, name, keys in _read_entries(result, path):
            if name in found[section]:
                raise Unreadable(f"`{name}` is also in {found[section][name].source}; import one of the two")
            found[section][name] = Member(keys, str(path))
    except Unreadable as error:
        result.failed.append(ImportNote(str(path), str(error)))
        return False
    return True


def _read_entries(result: ImportResult, path: Path) -> list[tuple[str, str, Json]]:
    document = Document(sources.read(path))
    if document.errors:
        error = document.errors[0]
        raise Unreadable(f"line {error.line}: {error.message}")
    entries: list[tuple[str, str, Json]] = []
    others: list[str] = []
    if kind_of(document.data) == "object":
        for name, keys in document.data.items():
            if section := _section(keys):
                entries.append((section, name, keys))
            else:
                others.append(name)
    if not entries:
        result.skipped.append(ImportNote(str(path), "it has no CrewAI agent or task"))
        return []
    for name in others:
        result.note(str(path), f"`{name}` is neither an agent nor a task, and is left out")
    return entries


def _section(keys: Json) -> str | None:
    if kind_of(keys) == "object":
        for section, typical in _TYPICAL_KEYS.items():
            if any(key in keys for key in typical):
                return section
    return None


def _with_code(members: dict[str, Member], keywords: dict[str, Json]) -> dict[str, Member]:
    """CrewAI lets the code's arguments win, and runs tasks in the order of their methods."""
    order = keywords if members.keys() <= keywords.keys() else members
    return {
        name: Member(members[name].keys | keywords.get(name, {}), members[name].source)
        for name in order
        if name in members
    }
