"""Colours a diff. Control characters are escaped, so none is hidden and none acts on the terminal."""

from .page import Page, Tone, Verbatim, visible

_TONES: dict[str | tuple[str, ...], Tone] = {
    ("diff ", "+++ ", "--- "): "strong",
    "@@": "code",
    "+": "good",
    "-": "bad",
}


def patch_page(patch: str) -> Page:
    for line in visible(patch).removesuffix("\n").split("\n"):
        yield Verbatim(line, _tone(line))


def _tone(line: str) -> Tone:
    for start, tone in _TONES.items():
        if line.startswith(start):
            return tone
    return "plain"
