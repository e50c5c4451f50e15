"""Adding files to the user's repository. Whatever is there already stays as it is."""

import os
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ...compiler import sources

SCHEMAS = ".schemas"
"""The folder among the specs that holds the schemas for editors."""


class FileResult(Struct, frozen=True):
    file: str
    """As seen from the working directory."""
    state: Literal["written", "unchanged", "kept"]
    """`kept`: another text was there."""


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
        path.unlink()  # Half a file would be kept from then on.
        raise
    return FileResult(os.path.relpath(path), "written")


def create_spec(specs: Path, kind: str, name: str, text: str) -> FileResult:
    """It names its schema for editors if that is there. A `.yml` of the same name counts as there."""
    path = specs / f"{kind}s" / f"{name}.yaml"
    path = twin if os.path.lexists(twin := path.with_suffix(".yml")) else path
    if (specs / SCHEMAS / f"{kind}.json").exists():
        text = f"# yaml-language-server: $schema=../{SCHEMAS}/{kind}.json\n{text}"
    return create(path, text)
