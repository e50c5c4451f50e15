"""The `pptx` tool set: writes and reads PowerPoint decks."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct
from pptx import Presentation

from .office import read_archive, save, table_text
from .tool import ToolUse, page_from, writes

_COVER, _CONTENT, _TWO_CONTENTS = 0, 1, 3
"""The indexes of the slide layouts in python-pptx's default template."""


class Slide(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    bullets: list[str] = []
    image: str = ""
    notes: str = ""


@writes
def write_pptx(use: ToolUse, path: str, title: str, slides: list[Slide], subtitle: str = "") -> str:
    """Write a PowerPoint deck: a cover, then the slides. A slide's `image` is a path in the checkout."""
    deck: Any = Presentation()
    cover = deck.slides.add_slide(deck.slide_layouts[_COVER])
    cover.shapes.title.text = title
    cover.placeholders[1].text = subtitle
    for content in slides:
        layout = deck.slide_layouts[_TWO_CONTENTS if content.image and content.bullets else _CONTENT]
        slide = deck.slides.add_slide(layout)
        slide.shapes.title.text = content.title
        slide.placeholders[1].text = "\n".join(content.bullets)
        if content.image:
            _insert_picture(slide, list(slide.placeholders)[-1], use.checkout.read(content.image))
        if content.notes:
            slide.notes_slide.notes_text_frame.text = content.notes
    return save(use, path, ".pptx", deck)


def read_pptx(use: ToolUse, path: str, start: int = 0) -> str:
    """Read a .pptx deck's text, tables and notes. A long one comes in parts: `start` counts characters."""
    deck: Any = Presentation(read_archive(use, path))
    lines: list[str] = []
    for number, slide in enumerate(deck.slides, 1):
        lines.append(f"## Slide {number}")
        lines.extend(text for text in _texts(slide.shapes) if text)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            lines.append(f"Notes: {notes.text}")
    return page_from("\n".join(lines), start)


def _insert_picture(slide: Any, placeholder: Any, image: bytes) -> None:
    """Replaces a placeholder with a picture, scaled to fit."""
    picture = slide.shapes.add_picture(io.BytesIO(image), placeholder.left, placeholder.top)
    scale = min(placeholder.width / picture.width, placeholder.height / picture.height)
    picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
    placeholder.element.getparent().remove(placeholder.element)


def _texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield table_text(shape.table.rows)
        else:
            yield from _texts(getattr(shape, "shapes", ()))
