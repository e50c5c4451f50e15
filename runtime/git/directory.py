"""Creates a git directory by writing its few small files, which is much quicker than `git init`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path


def create(
    folder: Path,
    object_format: str,
    borrows: Iterable[Path],
    settings: Mapping[str, str],
    files: Mapping[str, bytes],
) -> None:
    """`borrows` lists other object folders to read from. `files` are written as given, by relative path."""
    for name in ("objects/info", "objects/pack", "refs/heads", "info"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    layout = {"core.repositoryformatversion": "0"}
    if object_format != "sha1":
        layout = {"core.repositoryformatversion": "1", "extensions.objectformat": object_format}
    essentials = {
        "HEAD": b"ref: refs/heads/work\n",
        "config": os.fsencode("".join(_setting(*pair) for pair in {**layout, **settings}.items())),
        "objects/info/alternates": b"".join(os.fsencode(objects) + b"\n" for objects in borrows),
    }
    for name, content in {**essentials, **files}.items():
        (folder / name).write_bytes(content)


def _setting(name: str, value: str) -> str:
    section, _, rest = name.partition(".")
    subsection, _, key = rest.rpartition(".")
    header = f"{section} {_quoted(subsection)}" if subsection else section
    return f"[{header}]\n\t{key} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n"))
