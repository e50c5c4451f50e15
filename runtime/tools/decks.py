"""The `pptx` set."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct
from pptx import Presentation

from .office import package, save, table_text
from .tool import ToolUse, page_from, writes

_COVER, _CONTENT, _TWO_CONTENTS = 0, 1, 3
"""Layouts of the library's template."""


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
    cover.shapes.title.text, cover.placeholders[1].text = title, subtitle
    for each in slides:
        layout = deck.slide_layouts[_TWO_CONTENTS if each.image and each.bullets else _CONTENT]
        slide = deck.slides.add_slide(layout)
        slide.shapes.title.text, slide.placeholders[1].text = each.title, "\n".join(each.bullets)
        if each.image:
            _fill(slide, list(slide.placeholders)[-1], use.checkout.read(each.image))
        if each.notes:
            slide.notes_slide.notes_text_frame.text = each.notes
    return save(use, path, ".pptx", deck)


def read_pptx(use: ToolUse, path: str, start: int = 0) -> str:
    """Read a .pptx deck's text, tables and notes. A long one comes in parts: `start` counts characters."""
    deck: Any = Presentation(package(use, path))
    lines: list[str] = []
    for number, slide in enumerate(deck.slides, 1):
        lines += [f"## Slide {number}", *filter(None, _texts(slide.shapes))]
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            lines.append(f"Notes: {notes.text}")
    return page_from("\n".join(lines), start)


def _fill(slide: Any, place: Any, image: bytes) -> None:
    """Puts a picture where a placeholder is, as large as fits."""
    picture = slide.shapes.add_picture(io.BytesIO(image), place.left, place.top)
    scale = min(place.width / picture.width, place.height / picture.height)
    picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
    place.element.getparent().remove(place.element)


def _texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield table_text(shape.table.rows)
        else:
            yield from _texts(getattr(shape, "shapes", ()))
