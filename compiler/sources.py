"""Finding the spec files and reading their bytes. Nothing is parsed here."""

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
    """Past the limit on size, only enough to tell."""
    error: str | None = None
    """Why it could not be read."""

    @property
    def name(self) -> str:
        return self.path.rpartition(os.sep)[2].rpartition(".")[0]


class SpecDirectory(Struct, frozen=True):
    """A folder of specs."""

    files: dict[str, tuple[Source, ...]]
    """By kind."""
    strays: tuple[tuple[str, Source], ...]
    """For each folder that is named almost like a kind's: that kind, and the folder's first file."""


def read_spec_directory(folder: Path) -> SpecDirectory:
    there = [entry.name for entry in _listing(folder)]
    paths = {kind: _yaml_in(folder / f"{kind}s") if f"{kind}s" in there else [] for kind in KINDS}
    files = {kind: tuple(map(_read, paths[kind])) for kind in KINDS}
    near = [(kind, folder / name) for name in there if (kind := _misspelt_kind(name))]
    return SpecDirectory(
        files, tuple((kind, _read(path)) for kind, stray in near for path in _yaml_in(stray)[:1])
    )


def _listing(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder.absolute()), key=attrgetter("name"))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UserError(f"Cannot read {folder}: {error.strerror}.", "Make the folder readable.") from None


def _yaml_in(folder: Path) -> list[str]:
    """As text: making a `Path` takes longer than reading a spec, and every start reads them all."""
    return [it.path for it in _listing(folder) if is_yaml(it.name) and _is_file_or_broken_link(it)]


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

    return next((near[:-1] for near in get_close_matches(name.lower(), folders, n=1, cutoff=0.75)), None)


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
    """UTF-8, -16 or -32, with or without a byte-order mark, and with any line ending."""
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()


def is_folder(root: Path, path: str) -> bool | None:
    """None for a path that is not there."""
    whole = f"{root}/{path}"
    return os.path.isdir(whole) if os.path.lexists(whole) else None  # noqa: PTH112
