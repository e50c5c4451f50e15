"""Remembers answers while nothing that they rest on has changed. A hit loads no parser."""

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

from .globs import IsFolder
from .sources import PACKAGE, is_folder
from .state_folder import state_folder

Answer = TypeVar("Answer")

_SLOTS = 512
"""A question always has the same slot, and may evict another, so the cache needs no cleaning."""
_LIBRARIES = ("yaml", "jsonschema", "jinja2", "lark", "networkx", "msgspec")


class _Record(Struct, frozen=True):
    key: str
    folders: dict[str, bool | None]
    answer: Raw


def _folder() -> Path:
    """Not in the user's cache folder: code that gates run may write there, and a plan holds commands."""
    return state_folder() / "cache/compiler"


def cached(
    root: Path, question: object, content: object, form: type[Answer], work: Callable[[IsFolder], Answer]
) -> Answer:
    """What `work` gives. `content` is all that it reads, besides asking which paths of `root` are folders."""
    key = _digest((root, question, content, _compiler()))
    slot = f"{int(_digest((root, question)), 16) % _SLOTS}.json"
    with suppress(OSError, RuntimeError, DecodeError):
        record = json.decode((_folder() / slot).read_bytes(), type=_Record)
        if record.key == key and all(is_folder(root, path) is was for path, was in record.folders.items()):
            return json.decode(record.answer, type=form)
    folders: dict[str, bool | None] = {}
    with _no_collection():
        answer = work(lambda path: folders.setdefault(path, is_folder(root, path)))
    with suppress(OSError, RuntimeError, UnicodeError):
        encoded = json.encode(answer)
        answer = json.decode(encoded, type=form)  # So that a hit and a miss give the very same.
        _store(_folder() / slot, json.encode(_Record(key, folders, Raw(encoded))))
    return answer


@contextmanager
def _no_collection() -> Generator[None]:
    """Nearly all that the passes build stays in use, so looking for garbage meanwhile only takes time."""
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


def _compiler() -> list[Any]:
    """All that makes the compiler what it is: its code, the schemas, and the libraries as installed."""
    content = hashlib.sha256()
    for top in ("compiler", "schemas"):
        for folder, subfolders, names in os.walk(PACKAGE / top):
            subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
            for name in sorted(name for name in names if name.endswith((".py", ".json", ".lark"))):
                with io.FileIO(f"{folder}/{name}") as file:
                    content.update(name.encode() + file.readall())
    installed = [
        Path(found.origin).stat() for name in _LIBRARIES if (found := find_spec(name)) and found.origin
    ]
    return [content.digest(), sys.version, [(each.st_ctime_ns, each.st_size) for each in installed]]


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
