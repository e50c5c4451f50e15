"""Caches the compiler's results on disk, for as long as their inputs are unchanged."""

import gc
import hashlib
import io
import marshal
import os
import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from msgspec import DecodeError, Raw, Struct, json, to_builtins

from ..globs import IsFolder
from ..installation.state_folder import state_folder
from ..sources import PACKAGE, is_folder

Result = TypeVar("Result")

_SLOTS = 512
"""A request always has the same slot and may evict another, so the cache needs no cleaning."""
_LIBRARIES = ("yaml", "jsonschema", "jinja2", "lark", "networkx", "msgspec")


class _CacheEntry(Struct, frozen=True):
    key: str
    folders: dict[str, bool | None]
    """The paths that the compiler passed to `is_folder`, and what that returned."""
    result: Raw


def _cache_folder() -> Path:
    """A plan holds commands, so it must not be in the user's cache folder, where gates can write."""
    return state_folder() / "cache/compiler"


def cached(
    root: Path,
    request: object,
    content: object,
    result_type: type[Result],
    compute: Callable[[IsFolder], Result],
) -> Result:
    """Returns the result of `compute`, which has the type `result_type`, from the cache if possible.

    `request` says what is computed. `content` must be all that `compute` reads, apart from asking which
    paths under `root` are folders.
    """
    key = _digest((root, request, content, _compiler_fingerprint()))
    slot = f"{int(_digest((root, request)), 16) % _SLOTS}.json"
    with suppress(OSError, RuntimeError, DecodeError):
        entry = json.decode((_cache_folder() / slot).read_bytes(), type=_CacheEntry)
        if entry.key == key and all(is_folder(root, path) is was for path, was in entry.folders.items()):
            return json.decode(entry.result, type=result_type)
    folders: dict[str, bool | None] = {}
    with _gc_paused():
        result = compute(lambda path: folders.setdefault(path, is_folder(root, path)))
    with suppress(OSError, RuntimeError, UnicodeError):
        encoded = json.encode(result)
        result = json.decode(encoded, type=result_type)  # A hit and a miss then return equal values.
        _write_atomically(_cache_folder() / slot, json.encode(_CacheEntry(key, folders, Raw(encoded))))
    return result


@contextmanager
def _gc_paused() -> Generator[None]:
    """Nearly all that the passes build stays in use, so collecting garbage meanwhile would only take time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # This leaves it all in the oldest generation, which is seldom searched.
        if was_enabled:
            gc.enable()


def _digest(value: object) -> str:
    """Version 2 of marshal shares no references, so equal values give equal bytes."""
    plain = to_builtins(value, builtin_types=(bytes,), enc_hook=str)
    return hashlib.sha256(marshal.dumps(plain, 2)).hexdigest()


def _compiler_fingerprint() -> list[Any]:
    """Returns a value that changes with the compiler's code, the schemas, Python or the libraries."""
    content = hashlib.sha256()
    for top in ("compiler", "schemas"):
        for folder, subfolders, names in os.walk(PACKAGE / top):
            subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
            for name in sorted(name for name in names if name.endswith((".py", ".json", ".lark"))):
                with io.FileIO(f"{folder}/{name}") as file:
                    content.update(name.encode() + file.readall())
    libraries: list[tuple[int, int]] = []
    for name in _LIBRARIES:
        module = find_spec(name)
        if module and module.origin:
            status = Path(module.origin).stat()
            libraries.append((status.st_ctime_ns, status.st_size))
    return [content.digest(), sys.version, libraries]


def _write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    temporary = path.with_suffix(f".{os.getpid()}")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
