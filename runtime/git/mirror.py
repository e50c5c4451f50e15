"""Keeps a copy of the user's objects, as hard links where possible, so `git gc` cannot break a run."""

import os
import re
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from .command import Git, line_joined
from .repository import Repository

_OBJECT_NAME = re.compile(r"[0-9a-f]{38,}|.+\.(pack|idx)")


def fill(mirror: Path, repository: Repository) -> None:
    """Adds the objects that the mirror lacks. Several runs may do so at once."""
    for source in _object_folders(repository.common / "objects", set()):
        # A repack that runs meanwhile moves objects into a new pack, which the next pass finds.
        while not _fill_objects(source, mirror / "objects"):
            pass
    for file in repository.lfs.glob("objects/??/??/*"):
        share(file, mirror / "lfs" / file.relative_to(repository.lfs))


def compact(mirror: Path, repository: Repository) -> None:
    """Removes the files that the user's `git gc` has replaced. The mirror loses no object.

    It then holds the repository's current files, and one pack of the objects that those lack.
    """
    objects = mirror / "objects"
    sources = _object_folders(repository.common / "objects", set())
    current = {name for source in sources for name in _object_files(source)}
    # Submodules share the mirror. Each has its git directory here, and may have submodules itself.
    unvisited = [repository.common / "modules"]
    while unvisited:
        folder = unvisited.pop()
        if (folder / "HEAD").is_file():
            sources.add(folder / "objects")
            current |= _object_files(folder / "objects")
            unvisited.append(folder / "modules")
        else:
            unvisited += folder.glob("*/")
    stale = _object_files(objects) - current
    for source in sources:
        if stale:
            _fill_objects(source, objects)
        _link_packs_again(source / "pack", objects / "pack")
    if not stale:
        return
    git = repository.git.using({"pack.writeReverseIndex": "false"}, GIT_OBJECT_DIRECTORY=objects)
    packs = [name.removesuffix(".idx") for name in stale if name.endswith(".idx")]
    loose = [name for name in stale if not name.startswith("pack/")]
    ids = [line_joined(name.replace("/", "") for name in loose)]
    ids += (_ids_in(git, objects / f"{pack}.idx") for pack in packs)
    kept = (f"--keep-pack={name.removeprefix('pack/')}" for name in current if name.endswith(".pack"))
    options = ("--quiet", "--non-empty", *kept)
    try:
        made = git.line("pack-objects", *options, objects / "pack/pack", stdin=b"".join(ids))
    finally:
        # Git leaves its unfinished pack behind when the disk fills up.
        for unfinished in objects.glob("pack/tmp_pack_*"):
            unfinished.unlink()
    for pack in set(packs) - {f"pack/pack-{id}" for id in made.split()}:
        # Git finds a pack by its index, so the index goes first.
        for suffix in (".idx", ".pack"):
            (objects / f"{pack}{suffix}").unlink(missing_ok=True)
    # Each loose object is now in the new pack, or in one of the repository's current packs.
    for name in loose:
        (objects / name).unlink(missing_ok=True)


def _ids_in(git: Git, pack_index: Path) -> bytes:
    rows = git.run("show-index", stdin=pack_index.read_bytes()).splitlines()
    return b"".join(row.split()[1] + b"\n" for row in rows)


def _link_packs_again(source: Path, target: Path) -> None:
    """Git may write an equal pack under the same name, which turns our link into a second copy."""
    for name in _names(source) & _names(target):
        with suppress(OSError):  # A link cannot cross file systems, so the copy then stays.
            if not (source / name).samefile(target / name):
                link = target / f"tmp_{uuid.uuid4().hex}"
                os.link(source / name, link)
                link.replace(target / name)


def _object_files(objects: Path) -> set[str]:
    """Returns the loose objects, packs and pack indexes, by their paths in the folder."""
    files: set[str] = set()
    for folder in _subfolders(objects):
        files.update(f"{folder}/{name}" for name in _names(objects / folder) if _is_object(name))
    return files


def _subfolders(objects: Path) -> list[str]:
    """Lists the folders of loose objects and then `pack`, which is where a repack moves objects to."""
    loose = sorted(name for name in _names(objects) if len(name) == 2)
    return [*loose, "pack"]


def _is_object(name: str) -> bool:
    return bool(_OBJECT_NAME.fullmatch(name)) and not name.startswith((".", "tmp_"))


def share(source: Path, target: Path) -> bool:
    """Atomically links or copies a file that never changes. Returns False if the source has vanished."""
    if target.exists():
        return True
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except FileExistsError:
        pass
    except OSError:
        return _copy(source, target)
    return True


def _copy(source: Path, target: Path) -> bool:
    partial = target.with_name(f"tmp_{uuid.uuid4().hex}")
    try:
        shutil.copyfile(source, partial)
        partial.replace(target)
    except FileNotFoundError:
        return source.is_symlink()
    finally:
        partial.unlink(missing_ok=True)
    return True


def _fill_objects(source: Path, target: Path) -> bool:
    """Returns False if an object vanished before it could be linked."""
    is_complete = True
    for folder in _subfolders(source):
        missing = _names(source / folder) - _names(target / folder)
        # Git finds a pack by its index, so the index goes last.
        for name in sorted(missing, key=lambda name: name.endswith(".idx")):
            if _is_object(name):
                is_complete &= share(source / folder / name, target / folder / name)
    return is_complete


def _names(folder: Path) -> set[str]:
    try:
        return {entry.name for entry in os.scandir(folder)}
    except FileNotFoundError:
        return set()


def _object_folders(objects: Path, seen: set[Path]) -> set[Path]:
    """Returns this object folder and all that it borrows from, directly or not."""
    seen.add(objects)
    alternates = objects / "info/alternates"
    lines = alternates.read_bytes().splitlines() if alternates.exists() else []
    for line in lines:
        if not line or line.startswith(b"#"):
            continue
        other = (objects / os.fsdecode(line)).resolve()
        if other not in seen:
            _object_folders(other, seen)
    return seen
