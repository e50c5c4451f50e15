"""Reads a Markdown file's front matter, which people write more loosely than YAML allows."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from .. import sources
from ..plan import Json
from ..values import kind_of
from ..yaml import loader
from .result import Unreadable

_OPENING = re.compile(r"(?:[ \t]*\n)*( *)---+[ \t]*\n")
# The examples in a description are dialogues, whose lines look like keys.
_KEY = re.compile(r"^(?!user:|assistant:|Context:|https?:)([A-Za-z][\w-]*)[ \t]*:", re.MULTILINE)


def read(path: Path) -> tuple[Json, str] | None:
    """Returns the fields and the body, or None for a file without front matter."""
    text = _read_text(path)
    opening = _OPENING.match(text)
    if not opening:
        return None
    # A file that was pasted from a page may be indented as a whole.
    text = re.sub(f"(?m)^{opening[1]}", "", text[opening.end() :])
    closing = re.search(r"(?m)^---+[ \t]*$", text)
    if not closing:
        raise Unreadable("the front matter never ends; close it with a line of ---")
    head = text[: closing.start()]
    fields = _parse_as_yaml(head) or _parse_key_by_key(head)
    return fields, text[closing.end() :].strip()


def _read_text(path: Path) -> str:
    source = sources.read(path)
    if source.error:
        raise Unreadable(f"the file cannot be read: {source.error}")
    if len(source.content) > sources.MAX_BYTES:
        raise Unreadable(f"the file is over {sources.MAX_BYTES >> 20} MB; shorten it")
    try:
        return sources.decode(source.content)
    except UnicodeError:
        raise Unreadable("this is not UTF-8; save the file as UTF-8") from None


def _parse_as_yaml(text: str) -> Json | None:

    with suppress(loader.YamlError, yaml.YAMLError, UnicodeError):
        root, errors = loader.load(text)
        if root and not errors and kind_of(root.value) == "object":
            return {str(key): _value(node) for key, node in root.children.items()}
    return None


def _value(node: loader.YamlNode) -> Any:
    """A scalar is taken as it is written."""
    if node.written is None:
        return node.value
    return "" if node.value is None else node.written


def _parse_key_by_key(head: str) -> Json:
    """Each entry is YAML if it can be, and otherwise the text after its colon."""
    parts = _KEY.split(head)
    fields: Json = {}
    for key, rest in zip(parts[1::2], parts[2::2], strict=True):
        if key in fields and key in ("name", "tools", "disallowedTools"):
            raise Unreadable(f"the front matter has `{key}` twice; keep only one")
        entry = _parse_as_yaml(f"{key}: {rest}") or {}
        fields.setdefault(key, entry[key] if list(entry) == [key] else rest.strip())
    return fields
