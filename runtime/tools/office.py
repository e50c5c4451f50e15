"""Opens and saves Office files, for the `docx` and `pptx` tool sets."""

import io
import zipfile
from collections.abc import Iterable
from typing import Any

from .errors import ToolError
from .rooted_files import LARGEST_FILE
from .tool import ToolUse


def read_archive(use: ToolUse, path: str) -> io.BytesIO:
    """An Office file is a zip archive that its library unpacks in memory, so this checks the size first."""
    content = io.BytesIO(use.checkout.read(path))
    with zipfile.ZipFile(content) as archive:
        if sum(member.file_size for member in archive.infolist()) > 4 * LARGEST_FILE:
            raise ToolError(f"{path} unpacks to over {4 * LARGEST_FILE // 10**6} MB.")
    return content


def save(use: ToolUse, path: str, suffix: str, document: Any) -> str:
    if not path.lower().endswith(suffix):
        raise ToolError(f"The path must end in {suffix}.")
    properties = document.core_properties  # The libraries' templates name their own authors.
    properties.author = properties.last_modified_by = properties.comments = properties.title = ""
    content = io.BytesIO()
    document.save(content)
    return use.checkout.write(path, content.getvalue())


def table_text(rows: Iterable[Any]) -> str:
    lines: list[str] = []
    for row in rows:
        cells = " | ".join(cell.text for cell in row.cells)
        lines.append(f"| {cells} |")
    return "\n".join(lines)
