"""Finds the handoff in what a job printed, and checks it against its schema."""

import json
import re

from ...compiler.plan import Json
from ...compiler.schema.answers import InvalidAnswer, conform
from ..model.jobs import Failure
from ..processes.masking import mask, masked

# `{}` is never a handoff, and is common in prose about code.
_OPENING = re.compile(r'\{\s*"')
_FIRST_KEY = re.compile(r'\{\s*"[^"\n]{0,200}"\s*:')
_LEADS_IN = re.compile(r'(?:[\[,]|":)\s*\Z')
_LEADS_OUT = re.compile(r"\s*[,\]}]")
_LAST_TOKEN = re.compile(r"[\w.+\\-]{0,12}\Z")
# An integer that 64 bits cannot hold is of no use in a handoff, and slow to convert.
_decode = json.JSONDecoder(parse_int=lambda digits: (int if len(digits) < 20 else float)(digits)).raw_decode


def last_json_object(text: str) -> Json | None:
    """None if there is none, or if the text ends in the middle of one."""
    text = text.rstrip("` \t\r\n")
    found, position, broken = None, 0, False
    while opening := _OPENING.search(text, position):
        start = opening.start()
        value, position = _read(text, start)
        if value is not None and not (broken and _is_member(text, start, position)):
            found, broken = value, False
        elif value is None and _FIRST_KEY.match(text, start):
            if position >= len(text):
                return None
            broken = True
    return found


def _is_member(text: str, start: int, end: int) -> bool:
    """Whether an object stands where a member of a larger one would."""
    return bool(_LEADS_IN.search(text, max(0, start - 80), start) and _LEADS_OUT.match(text, end))


def _read(text: str, start: int) -> tuple[Json | None, int]:
    """The object at `start`, if it is whole, and where the search goes on.

    An error's cost grows with the text that the decoder is given, so it gets a window that grows as needed.
    """
    size = 64
    while True:
        window = text[start : start + size]
        try:
            value, length = _decode(window)
            return value, start + length
        except json.JSONDecodeError as error:
            if not _ran_out(error):
                return None, _resume_at(text, start, error)
            if start + size >= len(text):
                return None, len(text)
        except RecursionError:
            return None, start + size // 4
        size *= 4


def _ran_out(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or bool(_LAST_TOKEN.match(error.doc, error.pos))


def _resume_at(text: str, start: int, error: json.JSONDecodeError) -> int:
    """After a stray quote, the opening of a real object reads as part of a string: step back to it."""
    stop = start + error.pos
    brace = text.rfind("{", start + 1, stop)
    opening = _OPENING.match(text, brace) if brace >= 0 else None
    return brace if opening and opening.end() >= stop else stop


_QUOTED = 600


def read_handoff(text: str, schema: Json) -> Json | Failure:
    answer = last_json_object(text)
    if answer is None:
        said = mask(text).strip()  # Before the cut, which could leave a part of a secret.
        ending = f"It ends:\n{said[-_QUOTED:]}" if said else "It is empty."
        return Failure("handoff", f"The answer holds no complete JSON object. {ending}")
    try:
        return conform(masked(answer), schema)
    except InvalidAnswer as error:
        return Failure("handoff", mask(str(error)))
    except RecursionError:
        return Failure("handoff", "The handoff is nested too deeply to be read.")
