"""Restricts file access to one folder, for tools that run in our own process and so outside the sandbox.

An agent's shell may swap a folder for a link at any moment. So a path is resolved once, checked, and then
opened a segment at a time with no link followed: a swap makes the call fail, and never leads outside.
"""

import os
import stat
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..ecosystems.packages import CACHE_FOLDERS, PACKAGE_FOLDERS
from .errors import ToolError

LARGEST_FILE = 50_000_000
"""The largest file that a tool reads into memory, in bytes."""
_FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_NOT_ENTERED = PACKAGE_FOLDERS + CACHE_FOLDERS


class RootedFiles:
    def __init__(self, root: Path, name: str, may_write: Callable[[str], bool] = lambda _: True) -> None:
        """`name` is what error messages call the folder, such as "the checkout"."""
        self._root = root.parent.resolve() / root.name
        self._name = name
        self._may_write = may_write

    def locate(self, path: str, *, follow: bool = True) -> Path:
        """Returns the real path, relative to the root. Without `follow`, a final link is not resolved."""
        given = self._root / path
        if follow or given.name == "..":
            real = Path(os.path.realpath(given))
        else:
            real = Path(os.path.realpath(given.parent), given.name)
        if not real.is_relative_to(self._root):
            raise ToolError(f"{path} leads outside {self._name}.")
        inside = real.relative_to(self._root)
        if ".git" in (part.lower() for part in inside.parts):
            raise ToolError(f"{path} is inside .git, which is not for tools.")
        return inside

    def writable(self, path: str, *, follow: bool = True) -> Path:
        """Like `locate`, but also raises ToolError if the task may not change the path."""
        inside = self.locate(path, follow=follow)
        if not (inside.name and self._may_write(inside.as_posix())):
            raise ToolError(f"{inside} is outside what this task may change.")
        return inside

    @contextmanager
    def opened(self, path: str) -> Generator[BinaryIO]:
        inside = self.locate(path)
        with self._open_folder(inside.parent) as folder:
            # Without O_NONBLOCK, opening a named pipe would wait for ever.
            handle = os.open(inside.name or ".", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(handle).st_mode):
            os.close(handle)
            raise ToolError(f"{path} is not a plain file.")
        with os.fdopen(handle, "rb") as file:
            yield file

    def read(self, path: str) -> bytes:
        with self.opened(path) as file:
            size = os.fstat(file.fileno()).st_size
            if size > LARGEST_FILE:
                raise ToolError(f"{path} is over {LARGEST_FILE // 10**6} MB. Search it, or use a command.")
            return file.read(size)

    def write(self, path: str, content: bytes) -> str:
        """Renames a new file into place, so that no file is half written or written through a hard link."""
        inside = self.writable(path)
        draft = f".{os.urandom(8).hex()}.draft"
        with self._open_folder(inside.parent, make=True) as folder:
            handle = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
            try:
                with os.fdopen(handle, "wb") as file:
                    file.write(content)
                    with suppress(FileNotFoundError):
                        os.fchmod(handle, os.lstat(inside.name, dir_fd=folder).st_mode & 0o777)
                os.replace(draft, inside.name, src_dir_fd=folder, dst_dir_fd=folder)
            except OSError:
                os.unlink(draft, dir_fd=folder)
                raise
        return f"Wrote {inside} ({len(content):,} bytes)."

    def delete(self, path: str) -> str:
        inside = self.writable(path, follow=False)
        with self._open_folder(inside.parent) as folder:
            os.unlink(inside.name, dir_fd=folder)
        return f"Deleted {inside}."

    def walk(self, path: str = ".") -> Iterator[str]:
        """Yields the files beneath a folder, in order. It names package and cache folders but skips them."""
        inside = self.locate(path)
        with self._open_folder(inside) as top:
            for parent, folders, names, _ in os.fwalk(".", dir_fd=top):
                skipped = [f"{name}/" for name in folders if name in _NOT_ENTERED]
                folders[:] = sorted(set(folders) - {".git", *_NOT_ENTERED})
                prefix = f"{inside / parent}/".removeprefix("./")
                yield from (prefix + name for name in sorted(names + skipped) if name != ".git")

    @contextmanager
    def _open_folder(self, inside: Path, *, make: bool = False) -> Generator[int]:
        """Opens a folder one segment at a time, following no link, and yields its file descriptor."""
        handle = os.open(self._root, _FOLDER_FLAGS)
        try:
            for part in inside.parts:
                if make:
                    with suppress(FileExistsError):
                        os.mkdir(part, dir_fd=handle)
                outer = handle
                handle = os.open(part, _FOLDER_FLAGS, dir_fd=outer)
                os.close(outer)
            yield handle
        finally:
            os.close(handle)
