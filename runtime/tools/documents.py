"""The `docx` set."""

import io
import re
from typing import Any
from urllib.parse import unquote

import docx
from docx.shared import Inches
from docx.table import Table
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from .office import package, save, table_text
from .tool import ToolUse, page_from, writes

_WIDTH = Inches(6)
_LISTS = {"bullet_list": "List Bullet", "ordered_list": "List"}


@writes
def write_docx(use: ToolUse, path: str, markdown: str) -> str:
    """Write a Word document from Markdown: headings, lists, tables, code, links and the checkout's images."""
    writer = _Writer(use)
    for block in Node(MarkdownIt("commonmark", {"html": False}).enable("table").parse(markdown)).children:
        writer.block(block)
    return save(use, path, ".docx", writer.document)


def read_docx(use: ToolUse, path: str, start: int = 0) -> str:
    """Read a Word document's paragraphs and tables. A long one comes in parts: `start` counts characters."""
    blocks = docx.Document(package(use, path)).iter_inner_content()
    return page_from("\n\n".join(filter(None, map(_as_text, blocks))), start)


def _as_text(block: Any) -> str:
    if isinstance(block, Table):
        return table_text(block.rows)
    style = block.style.name or ""
    if heading := re.fullmatch(r"Heading (\d)", style):
        return f"{'#' * int(heading[1])} {block.text}"
    return f"- {block.text}" if style.startswith("List Bullet") else block.text


class _Writer:
    def __init__(self, use: ToolUse) -> None:
        self._use = use
        self.document: Any = docx.Document()

    def block(self, node: Node, style: str | None = None, depth: int = 0) -> None:
        match node.type:
            case "heading":
                self._inline(self.document.add_heading(level=int(node.tag[1])), node)
            case "paragraph":
                self._inline(self.document.add_paragraph(style=style), node)
            case "fence" | "code_block":
                self.document.add_paragraph().add_run(node.content.rstrip("\n")).font.name = "Courier New"
            case "bullet_list" | "ordered_list":
                self._list(node, depth)
            case "table":
                self._table([row for part in node.children for row in part.children])
            case _:
                for child in node.children:
                    self.block(child, "Quote", depth)

    def _list(self, node: Node, depth: int) -> None:
        """Numbers are written out, since Word's own would run on from one list to the next."""
        level = f" {min(depth + 1, 3)}" if depth else ""
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            lead = f"{number}.\t" if node.type == "ordered_list" else ""
            paragraph, rest = self.document.add_paragraph(lead, _LISTS[node.type] + level), item.children[:]
            if rest and rest[0].type == "paragraph":
                self._inline(paragraph, rest.pop(0))
            for child in rest:
                self.block(child, f"List Continue{level}", depth + 1)

    def _table(self, rows: list[Node]) -> None:
        table = self.document.add_table(0, len(rows[0].children), "Table Grid")
        for row in rows:
            for cell, node in zip(table.add_row().cells, row.children, strict=False):
                self._inline(cell.paragraphs[0], node, frozenset({"strong"} if node.type == "th" else ()))

    def _inline(self, paragraph: Any, node: Node, within: frozenset[str] = frozenset()) -> None:
        if node.type == "image":
            return self._image(paragraph, str(node.attrs["src"]))
        for child in node.children:
            self._inline(paragraph, child, within | {node.type})
        text = {"softbreak": " ", "hardbreak": "\n"}.get(node.type, "")
        if node.type in ("text", "code_inline"):
            text = node.content
        elif node.type == "link" and node.markup != "autolink":
            text = f" ({node.attrs['href']})"
        if text:
            run = paragraph.add_run(text)
            run.bold, run.italic = "strong" in within or None, "em" in within or None
            run.font.name = "Courier New" if node.type == "code_inline" else None
        return None

    def _image(self, paragraph: Any, source: str) -> None:
        picture = paragraph.add_run().add_picture(io.BytesIO(self._use.checkout.read(unquote(source))))
        if picture.width > _WIDTH:
            picture.width, picture.height = _WIDTH, picture.height * _WIDTH // picture.width
