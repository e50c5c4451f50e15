"""What Word and PowerPoint files have in common."""

import io
import zipfile
from collections.abc import Iterable
from typing import Any

from .errors import ToolError
from .rooted_files import LARGEST_FILE
from .tool import ToolUse


def package(use: ToolUse, path: str) -> io.BytesIO:
    """Such a file is a zip archive, which its library unpacks whole."""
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
    return "\n".join(f"| {' | '.join(cell.text for cell in row.cells)} |" for row in rows)
