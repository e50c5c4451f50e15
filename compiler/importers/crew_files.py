"""A crew's agents and tasks, as its YAML files and its code give them together."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from .. import sources
from ..plan import Json
from ..values import children, kind_of
from ..yaml.document import Document
from . import crew_code
from .result import ImportNote, ImportResult, Unreadable

_SIGNS = {"agents": ("role", "goal", "backstory"), "tasks": ("description", "expected_output")}


class Member(Struct, frozen=True):
    """An agent or a task."""

    keys: Json
    source: str


class Crew(Struct, frozen=True):
    name: str
    agents: dict[str, Member]
    tasks: dict[str, Member]
    """In the order in which they run."""
    code: crew_code.CrewCode


def read(result: ImportResult, paths: Sequence[Path]) -> Crew | None:
    """From files of one folder. If one cannot be read, none is imported: half a crew would mislead."""
    folder = paths[0].parent
    found: dict[str, dict[str, Member]] = {"agents": {}, "tasks": {}}
    if not all(_take(result, path, found) for path in paths) or not any(found.values()):
        return None
    missing = [folder / f"{name}.{end}" for name in found if not found[name] for end in ("yaml", "yml")]
    if not all(_take(result, path, found) for path in missing if path.is_file() and path not in paths):
        return None
    code = crew_code.find_crew_code(folder, {*found["agents"], *found["tasks"]})
    home = folder.resolve().parent if folder.resolve().name == "config" else folder.resolve()
    return Crew(home.name, *(_with_code(found[name], code.keywords(name)) for name in found), code=code)


def _take(result: ImportResult, path: Path, found: dict[str, dict[str, Member]]) -> bool:
    try:
        for section, name, keys in _entries(result, path):
            if name in found[section]:
                raise Unreadable(f"`{name}` is also in {found[section][name].source}; import one of the two")
            found[section][name] = Member(keys, str(path))
    except Unreadable as error:
        result.failed.append(ImportNote(str(path), str(error)))
        return False
    return True


def _entries(result: ImportResult, path: Path) -> list[tuple[str, str, Json]]:
    document = Document(sources.read(path))
    for fault in document.faults:
        raise Unreadable(f"line {fault.line}: {fault.message}")
    data = children(document.data) if kind_of(document.data) == "object" else []
    entries = [(section, name, keys) for name, keys in data if (section := _section(keys))]
    if not entries:
        result.skipped.append(ImportNote(str(path), "it has no CrewAI agent or task"))
    for name in (name for name, keys in data if entries and not _section(keys)):
        result.note(str(path), f"`{name}` is neither an agent nor a task, and is left out")
    return entries


def _section(keys: Json) -> str | None:
    signs = _SIGNS.items() if kind_of(keys) == "object" else ()
    return next((section for section, names in signs if any(name in keys for name in names)), None)


def _with_code(members: dict[str, Member], keywords: dict[str, Json]) -> dict[str, Member]:
    """CrewAI lets the code's arguments win, and runs tasks in the order of their methods."""
    order = keywords if members.keys() <= keywords.keys() else members
    return {
        name: Member(members[name].keys | keywords.get(name, {}), members[name].source)
        for name in order
        if name in members
    }
