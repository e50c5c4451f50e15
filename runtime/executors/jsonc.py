"""Reads and merges settings in JSON with comments, the format of Gemini CLI and OpenCode."""

import json
import re
from typing import Any, cast

from ...compiler.plan import Json

# Each pattern matches strings first and keeps them, so that nothing inside a string is removed.
_STRING = r'("(?:[^"\\]|\\.)*")'
_COMMENTS = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


def read(text: str) -> Json:
    """Raises ValueError unless the text is a JSON object or is empty."""
    text = _COMMENTS.sub(r"\1", text)
    text = _TRAILING_COMMAS.sub(r"\1", text)
    value = json.loads(text.strip() or "{}")
    if not isinstance(value, dict):
        raise ValueError("it holds no JSON object")
    return cast("Json", value)


def merged(under: Any, over: Any) -> Any:
    """Merges objects key by key, at every depth. For any other value, `over` wins."""
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    lower, upper = cast("Json", under), cast("Json", over)
    return lower | {key: merged(lower.get(key), value) for key, value in upper.items()}
