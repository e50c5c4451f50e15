"""Creates files in the user's repository, and never overwrites one."""

import os
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ...compiler import sources

SCHEMAS = ".schemas"
"""The folder among the specs that holds the schemas for editors."""


class FileResult(Struct, frozen=True):
    file: str
    """The path, relative to the working directory."""
    state: Literal["written", "unchanged", "kept"]
    """`kept` means that a file with different content was there, and was left alone."""


def create(path: Path, text: str) -> FileResult:
    if os.path.lexists(path):
        # A checkout may have changed the line ends.
        same = sources.read(path).content.replace(b"\r\n", b"\n") == text.encode()
        return FileResult(os.path.relpath(path), "unchanged" if same else "kept")
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("xb")
    try:
        with file:
            file.write(text.encode())
    except BaseException:
        path.unlink()  # Later calls would mistake a partial file for the user's, and keep it.
        raise
    return FileResult(os.path.relpath(path), "written")


def create_spec(specs: Path, kind: str, name: str, text: str) -> FileResult:
    """Creates a spec, unless it exists as `.yaml` or `.yml`. It names its schema if that was copied."""
    path = specs / f"{kind}s" / f"{name}.yaml"
    if os.path.lexists(path.with_suffix(".yml")):
        path = path.with_suffix(".yml")
    if (specs / SCHEMAS / f"{kind}.json").exists():
        text = f"# yaml-language-server: $schema=../{SCHEMAS}/{kind}.json\n{text}"
    return create(path, text)
