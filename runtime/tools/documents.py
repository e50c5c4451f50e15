"""The `docx` tool set: writes Word documents from Markdown, and reads them as text."""

import io
import re
from typing import Any
from urllib.parse import unquote

import docx
from docx.shared import Inches
from docx.table import Table
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from .office import read_archive, save, table_text
from .tool import ToolUse, page_from, writes

_MAX_IMAGE_WIDTH = Inches(6)
_LIST_STYLES = {"bullet_list": "List Bullet", "ordered_list": "List"}


@writes
def write_docx(use: ToolUse, path: str, markdown: str) -> str:
    """Write a Word document from Markdown: headings, lists, tables, code, links and the checkout's images."""
    writer = _Writer(use)
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    for block in Node(parser.parse(markdown)).children:
        writer.block(block)
    return save(use, path, ".docx", writer.document)


def read_docx(use: ToolUse, path: str, start: int = 0) -> str:
    """Read a Word document's paragraphs and tables. A long one comes in parts: `start` counts characters."""
    blocks = docx.Document(read_archive(use, path)).iter_inner_content()
    texts = [_as_text(block) for block in blocks]
    return page_from("\n\n".join(text for text in texts if text), start)


def _as_text(block: Any) -> str:
    if isinstance(block, Table):
        return table_text(block.rows)
    style = block.style.name or ""
    if heading := re.fullmatch(r"Heading (\d)", style):
        return f"{'#' * int(heading[1])} {block.text}"
    return f"- {block.text}" if style.startswith("List Bullet") else block.text


class _Writer:
    """Adds the nodes of a Markdown syntax tree to a Word document."""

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
                self._table([row for row in node.walk() if row.type == "tr"])
            case _:
                for child in node.children:
                    self.block(child, "Quote", depth)

    def _list(self, node: Node, depth: int) -> None:
        """Writes the numbers as text, because Word's own numbering continues from one list to the next."""
        level = f" {min(depth + 1, 3)}" if depth else ""
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            lead = f"{number}.\t" if node.type == "ordered_list" else ""
            paragraph = self.document.add_paragraph(lead, _LIST_STYLES[node.type] + level)
            rest = list(item.children)
            if rest and rest[0].type == "paragraph":
                self._inline(paragraph, rest.pop(0))
            for child in rest:
                self.block(child, f"List Continue{level}", depth + 1)

    def _table(self, rows: list[Node]) -> None:
        table = self.document.add_table(0, len(rows[0].children), "Table Grid")
        for row in rows:
            for cell, node in zip(table.add_row().cells, row.children, strict=False):
                within = frozenset({"strong"} if node.type == "th" else ())
                self._inline(cell.paragraphs[0], node, within)

    def _inline(self, paragraph: Any, node: Node, within: frozenset[str] = frozenset()) -> None:
        """`within` holds the types of the enclosing nodes, such as `strong`."""
        if node.type == "image":
            self._image(paragraph, str(node.attrs["src"]))
            return
        for child in node.children:
            self._inline(paragraph, child, within | {node.type})
        text = {"softbreak": " ", "hardbreak": "\n"}.get(node.type, "")
        if node.type in ("text", "code_inline"):
            text = node.content
        elif node.type == "link" and node.markup != "autolink":
            text = f" ({node.attrs['href']})"
        if text:
            run = paragraph.add_run(text)
            if "strong" in within:
                run.bold = True
            if "em" in within:
                run.italic = True
            run.font.name = "Courier New" if node.type == "code_inline" else None

    def _image(self, paragraph: Any, source: str) -> None:
        content = self._use.checkout.read(unquote(source))
        picture = paragraph.add_run().add_picture(io.BytesIO(content))
        if picture.width > _MAX_IMAGE_WIDTH:
            picture.width, picture.height = (
                _MAX_IMAGE_WIDTH,
                picture.height * _MAX_IMAGE_WIDTH // picture.width,
            )
