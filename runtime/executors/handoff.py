"""Finds the handoff in what a job printed, and checks it against its schema."""

import json
import re

from ...compiler.plan import Json
from ...compiler.schema.answers import InvalidAnswer, conform
from ..model.jobs import Failure
from ..processes.masking import mask, masked

_QUOTED_CHARACTERS = 600

# An object must start with a key, because `{}` is never a handoff and is common in prose about code.
_OBJECT_START = re.compile(r'\{\s*"')
_FIRST_KEY = re.compile(r'\{\s*"[^"\n]{0,200}"\s*:')
_BEFORE_MEMBER = re.compile(r'(?:[\[,]|":)\s*\Z')
_AFTER_MEMBER = re.compile(r"\s*[,\]}]")
_LAST_TOKEN = re.compile(r"[\w.+\\-]{0,12}\Z")


def _parse_int(digits: str) -> int | float:
    """Reads a huge integer as a float, because converting it exactly is slow and no handoff needs that."""
    return int(digits) if len(digits) < 20 else float(digits)


_decode = json.JSONDecoder(parse_int=_parse_int).raw_decode


def read_handoff(text: str, schema: Json) -> Json | Failure:
    answer = last_json_object(text)
    if answer is None:
        output = mask(text).strip()  # Masking comes before the cut, which could leave part of a secret.
        ending = f"It ends:\n{output[-_QUOTED_CHARACTERS:]}" if output else "It is empty."
        return Failure("handoff", f"The answer holds no complete JSON object. {ending}", code="no_json")
    try:
        return conform(masked(answer), schema)
    except InvalidAnswer as error:
        return Failure("handoff", mask(str(error)))
    except RecursionError:
        return Failure("handoff", "The handoff is nested too deeply to be read.")


def last_json_object(text: str) -> Json | None:
    """Returns the last top-level JSON object in the text, or None if there is none or it is cut off."""
    text = text.rstrip("` \t\r\n")
    found = None
    position = 0
    after_broken_object = False
    while opening := _OBJECT_START.search(text, position):
        start = opening.start()
        value, position = _decode_at(text, start)
        if value is not None:
            # An intact member of a broken object must not pass for the handoff.
            if not (after_broken_object and _is_member(text, start, position)):
                found = value
                after_broken_object = False
        elif _FIRST_KEY.match(text, start):
            if position >= len(text):
                return None
            after_broken_object = True
    return found


def _is_member(text: str, start: int, end: int) -> bool:
    """Whether the text around an object is that of a member of a larger object or array."""
    return bool(_BEFORE_MEMBER.search(text, max(0, start - 80), start) and _AFTER_MEMBER.match(text, end))


def _decode_at(text: str, start: int) -> tuple[Json | None, int]:
    """Returns the object at `start`, or None if it is broken, and the position where the search continues.

    A decoding error takes time in proportion to the decoder's input, so the input is a window that grows.
    """
    size = 64
    while True:
        window = text[start : start + size]
        try:
            value, length = _decode(window)
            return value, start + length
        except json.JSONDecodeError as error:
            if not _reached_end_of_input(error):
                return None, _position_after_error(text, start, error)
            if start + size >= len(text):
                return None, len(text)
        except RecursionError:
            return None, start + size // 4
        size *= 4


def _reached_end_of_input(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or bool(_LAST_TOKEN.match(error.doc, error.pos))


def _position_after_error(text: str, start: int, error: json.JSONDecodeError) -> int:
    """A stray quote makes the decoder read a real object's `{` as part of a string, so this steps back."""
    error_position = start + error.pos
    brace = text.rfind("{", start + 1, error_position)
    if brace >= 0:
        opening = _OBJECT_START.match(text, brace)
        if opening and opening.end() >= error_position:
            return brace
    return error_position
