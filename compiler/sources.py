"""Finds the spec files and reads their bytes. Nothing is parsed here."""

import io
import json
import os
from operator import attrgetter
from pathlib import Path

from msgspec import Struct

from .errors import UserError

PACKAGE = Path(__file__).parent.parent
BUILT_IN = PACKAGE / "specs"
KINDS = ("blueprint", "role", "handoff", "gate", "team", "executor", "tool", "runtime", "scenario")
MAX_BYTES = 4 * 2**20


class Source(Struct, frozen=True):
    path: str
    content: bytes
    """For a file over `MAX_BYTES`, this is only the start, one byte longer than the limit."""
    error: str | None = None
    """Why it could not be read."""

    @property
    def name(self) -> str:
        return self.path.rpartition(os.sep)[2].rpartition(".")[0]


class SpecDirectory(Struct, frozen=True):
    """A folder of specs."""

    files: dict[str, tuple[Source, ...]]
    """The files of each kind of spec."""
    strays: tuple[tuple[str, Source], ...]
    """For each folder that is named almost like a kind's: that kind, and the folder's first file."""


def read_spec_directory(folder: Path) -> SpecDirectory:
    names = [entry.name for entry in _list_folder(folder)]
    files: dict[str, tuple[Source, ...]] = dict.fromkeys(KINDS, ())
    for kind in KINDS:
        if f"{kind}s" in names:
            files[kind] = tuple(map(_read, _yaml_paths(folder / f"{kind}s")))
    strays: list[tuple[str, Source]] = []
    for name in names:
        kind = _misspelt_kind(name)
        paths = _yaml_paths(folder / name) if kind else []
        if kind and paths:
            strays.append((kind, _read(paths[0])))
    return SpecDirectory(files, tuple(strays))


def _list_folder(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder.absolute()), key=attrgetter("name"))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UserError(f"Cannot read {folder}: {error.strerror}.", "Make the folder readable.") from None


def _yaml_paths(folder: Path) -> list[str]:
    """Returns strings, because making a `Path` takes longer than reading a spec."""
    return [
        entry.path for entry in _list_folder(folder) if is_yaml(entry.name) and _is_file_or_broken_link(entry)
    ]


def _is_file_or_broken_link(entry: os.DirEntry[str]) -> bool:
    return (entry.is_symlink() and not os.path.exists(entry)) or entry.is_file()  # noqa: PTH110


def is_yaml(name: str) -> bool:
    # Editors and macOS leave hidden files beside the real ones.
    return name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")


def _misspelt_kind(name: str) -> str | None:
    folders = [f"{kind}s" for kind in KINDS]
    if name in folders:
        return None
    from difflib import get_close_matches

    near = get_close_matches(name.lower(), folders, n=1, cutoff=0.75)
    return near[0].removesuffix("s") if near else None


def read(path: Path) -> Source:
    return _read(str(path.absolute()))


def _read(path: str) -> Source:
    try:
        with io.FileIO(path) as file:
            if 0 < os.fstat(file.fileno()).st_size <= MAX_BYTES:
                return Source(path, file.readall())
            return Source(path, io.BufferedReader(file).read(MAX_BYTES + 1))  # A pipe has no size.
    except OSError as error:
        return Source(path, b"", error.strerror)


def decode(content: bytes) -> str:
    """Decodes UTF-8, -16 or -32, with or without a byte-order mark, and with any line ending."""
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()


def is_folder(root: Path, path: str) -> bool | None:
    """Returns None for a path that is not there."""
    whole = f"{root}/{path}"
    return os.path.isdir(whole) if os.path.lexists(whole) else None  # noqa: PTH112
