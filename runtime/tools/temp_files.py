"""The `temp-files` tool set: scratch files outside the checkout."""

from contextlib import suppress

from .files import read_lines
from .rooted_files import RootedFiles
from .tool import ToolUse

_FOLDER = "scratch"
"""A subfolder of the job's temporary folder. The rest holds a CLI's settings, which agents must not write."""


def write_temp_file(use: ToolUse, path: str, content: str) -> str:
    """Write a scratch file, which is no part of your change. The answer tells where commands find it."""
    confirmation = _scratch(use).write(path, content.encode())
    return f"{confirmation} It is under {use.call.context.temp / _FOLDER}."


def read_temp_file(use: ToolUse, path: str, first_line: int = 1, lines: int = 2000) -> str:
    """Read a scratch file."""
    return read_lines(_scratch(use), path, first_line, lines)


def list_temp_files(use: ToolUse) -> str:
    """List your scratch files."""
    return "\n".join(_scratch(use).walk()) or "There are none."


def _scratch(use: ToolUse) -> RootedFiles:
    folder = use.call.context.temp / _FOLDER
    with suppress(FileExistsError):
        folder.mkdir()
    return RootedFiles(folder, "the scratch folder")
