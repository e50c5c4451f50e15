"""Collects the specs of an import under unused names, with notes on what could not be imported."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..lint.rules.files import COMMANDS
from ..plan import Json
from ..resolve.catalog import Catalog
from ..text.secrets import secret_spans
from ..values import kind_of

_MAX_NAME_LENGTH = 56  # In any script it stays within a file name's 255 bytes.
_REST_OF_KEY = re.compile(r"[\w+/=\s\\]*-----END [A-Z ]+-----")


class ImportedSpec(Struct, frozen=True):
    kind: str
    name: str
    keys: Json
    source: str


class ImportNote(Struct, frozen=True):
    source: str
    message: str


class Unreadable(Exception):
    """A file that was meant to be imported cannot be. The message states the cause and the remedy."""


class ImportResult:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.specs: dict[tuple[str, str], ImportedSpec] = {}
        self.notes: list[ImportNote] = []
        self.skipped: list[ImportNote] = []
        """Files that hold no agent."""
        self.failed: list[ImportNote] = []
        self._existing = {(spec.kind, spec.name.casefold()): spec for spec in catalog.own}

    def add(self, kind: str, wanted: str, keys: Json, source: str) -> str:
        """Adds a spec, and returns the name that it gets. A key whose value is None is left out."""
        given = {key: value for key, value in keys.items() if value is not None}
        redacted = _without_secrets(given)
        if redacted != given:
            self.note(source, "text that looks like a secret is replaced by <removed>; revoke it if real")
        name = self._usable_name(kind, wanted, source)
        return self._store(ImportedSpec(kind, name, redacted, source))

    def role_writes(self, name: str) -> bool:
        """Whether a role that was added has `access: write`."""
        return self.specs["role", name.casefold()].keys["access"] == "write"

    def note(self, source: str, message: str) -> None:
        self.notes.append(ImportNote(source, _redacted(message)))

    def leave_out(self, source: str, keys: Iterable[str]) -> None:
        for key in keys:
            self.note(source, f"`{key}` has no counterpart and is left out")

    def _usable_name(self, kind: str, wanted: str, source: str) -> str:
        encodable = os.fsdecode(_redacted(wanted).encode(sys.getfilesystemencoding(), "replace"))
        name = re.sub(r"[^\w.-]+", "-", encodable)[:_MAX_NAME_LENGTH].strip(".-") or kind
        # Under a built-in spec's name it would take that one's place in every run.
        if self.catalog.built_in(kind, name.lower()) or (kind == "blueprint" and name in COMMANDS):
            self.note(source, f"`{name}` is a built-in name, so the {kind} is `imported-{name}`")
            return f"imported-{name}"
        if name != wanted:
            self.note(source, f"`{wanted}` cannot name a file, so the {kind} is `{name}`")
        return name

    def _store(self, draft: ImportedSpec) -> str:
        """Numbers the name until it is free. Copies of one spec share a name.

        Names that differ only in case count as the same, as they do in some file systems.
        """
        names = numbered(draft.name)
        while True:
            candidate = replace(draft, name=next(names))
            if not self._is_name_free(candidate):
                continue
            stored = self.specs.setdefault((draft.kind, candidate.name.casefold()), candidate)
            if stored.keys == draft.keys:
                break
        if stored.name != draft.name:
            self.note(draft.source, f"another {draft.kind} is `{draft.name}`, so this one is `{stored.name}`")
        return stored.name

    def _is_name_free(self, draft: ImportedSpec) -> bool:
        """Whether the repository has no spec of that name, or has this very one from an earlier import."""
        spec = self._existing.get((draft.kind, draft.name.casefold()))
        return spec is None or (spec.name, spec.document.data) == (draft.name, draft.keys)


def numbered(name: str) -> Iterator[str]:
    """Yields `name`, `name-2`, `name-3` and so on."""
    yield name
    yield from (f"{name}-{number}" for number in count(2))


def _without_secrets(value: Any) -> Any:
    if kind_of(value) == "object":
        return {key: _without_secrets(part) for key, part in value.items()}
    if kind_of(value) == "array":
        return [_without_secrets(part) for part in value]
    return _redacted(value) if isinstance(value, str) else value


def _redacted(text: str) -> str:
    kept: list[str] = []
    at = 0
    for start, end in sorted(secret_spans(text)):
        if text.startswith("-----BEGIN", start) and (rest_of_key := _REST_OF_KEY.match(text, end)):
            end = rest_of_key.end()
        kept.append(text[at:start])
        at = max(at, end)
    return "<removed>".join([*kept, text[at:]])


def positive_int(value: object) -> int | None:
    if not re.fullmatch("[0-9]{1,9}", str(value)):
        return None
    return int(str(value)) or None
