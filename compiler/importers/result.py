"""What an import has gathered: specs under names that are free, and what did not come along."""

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
from ..secrets import secret_spans
from ..values import kind_of

_LONGEST_NAME = 56  # In any script it stays within a file name's 255 bytes.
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
    """A file that was meant to be imported cannot be. The message gives the cause and the remedy."""


class ImportResult:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.drafts: dict[tuple[str, str], ImportedSpec] = {}
        self.notes: list[ImportNote] = []
        self.skipped: list[ImportNote] = []
        """Files that hold no agent."""
        self.failed: list[ImportNote] = []
        self._existing = {(spec.kind, spec.name.casefold()): spec for spec in catalog.own}

    def add(self, kind: str, wanted: str, keys: Json, source: str) -> str:
        """The name that the spec gets. A key whose value is None is left out."""
        given = {key: value for key, value in keys.items() if value is not None}
        if (keys := _without_secrets(given)) != given:
            self.note(source, "text that looks like a secret is replaced by <removed>; revoke it if real")
        return self._place(ImportedSpec(kind, self._usable(kind, wanted, source), keys, source))

    def note(self, source: str, message: str) -> None:
        self.notes.append(ImportNote(source, _redacted(message)))

    def leave_out(self, source: str, keys: Iterable[str]) -> None:
        for key in keys:
            self.note(source, f"`{key}` has no counterpart and is left out")

    def _usable(self, kind: str, wanted: str, source: str) -> str:
        spelt = os.fsdecode(_redacted(wanted).encode(sys.getfilesystemencoding(), "replace"))
        name = re.sub(r"[^\w.-]+", "-", spelt)[:_LONGEST_NAME].strip(".-") or kind
        # Under a built-in spec's name it would take that one's place in every run.
        if self.catalog.built_in(kind, name.lower()) or (kind == "blueprint" and name in COMMANDS):
            self.note(source, f"`{name}` is a built-in name, so the {kind} is `imported-{name}`")
            return f"imported-{name}"
        if name != wanted:
            self.note(source, f"`{wanted}` cannot name a file, so the {kind} is `{name}`")
        return name

    def _place(self, draft: ImportedSpec) -> str:
        """Copies of one spec share a name. Case does not tell names apart, as in some file systems."""
        tries = (replace(draft, name=name) for name in numbered(draft.name))
        holders = (
            self.drafts.setdefault((it.kind, it.name.casefold()), it) for it in tries if self._free(it)
        )
        name = next(holder.name for holder in holders if holder.keys == draft.keys)
        if name != draft.name:
            self.note(draft.source, f"another {draft.kind} is `{draft.name}`, so this one is `{name}`")
        return name

    def _free(self, draft: ImportedSpec) -> bool:
        """The repository has no spec of that name, or has this very one from an earlier import."""
        spec = self._existing.get((draft.kind, draft.name.casefold()))
        return spec is None or (spec.name, spec.document.data) == (draft.name, draft.keys)


def numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{number}" for number in count(2))


def _without_secrets(value: Any) -> Any:
    if kind_of(value) == "object":
        return {key: _without_secrets(each) for key, each in value.items()}
    if kind_of(value) == "array":
        return [_without_secrets(each) for each in value]
    return _redacted(value) if isinstance(value, str) else value


def _redacted(text: str) -> str:
    kept: list[str] = []
    at = 0
    for start, end in sorted(secret_spans(text)):
        rest = text.startswith("-----BEGIN", start) and _REST_OF_KEY.match(text, end)
        kept.append(text[at:start])
        at = max(at, rest.end() if rest else end)
    return "<removed>".join([*kept, text[at:]])


def positive(value: object) -> int | None:
    number = int(str(value)) if re.fullmatch("[0-9]{1,9}", str(value)) else 0
    return number or None
