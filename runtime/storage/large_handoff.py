"""Keeps large handoffs on disk, because a run can have many commands that each print a megabyte."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from msgspec import json
from msgspec.structs import replace

from ...compiler.plan import Json
from ..model.jobs import Outcome, Worked

LARGE_BYTES = 4096
_SMALL_FIELD_BYTES = 1024


class LargeHandoff(Mapping[str, Any]):
    """Once the journal has the handoff, this keeps only its small fields and reads the others on demand."""

    def __init__(self, handoff: Json) -> None:
        self._names = tuple(handoff)
        self._small = {name: value for name, value in handoff.items() if _is_small(value)}
        self._read: Callable[[], Json] = lambda: handoff

    def unload(self, read: Callable[[], Json]) -> None:
        """Lets go of the large fields. From now on they come from `read`."""
        self._read = read

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(name)
        if name in self._small:
            return self._small[name]
        return self._read()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def with_large_handoff(outcome: Outcome) -> Outcome:
    """Returns the same outcome, with a `LargeHandoff` in place of a handoff that is large."""
    if isinstance(outcome, Worked) and outcome.handoff and len(json.encode(outcome.handoff)) > LARGE_BYTES:
        return replace(outcome, handoff=LargeHandoff(outcome.handoff))
    return outcome


def as_dict(value: object) -> Json:
    """The `enc_hook` with which msgspec encodes a `LargeHandoff`."""
    if not isinstance(value, LargeHandoff):
        raise NotImplementedError(f"A {type(value).__name__} cannot be encoded.")
    return dict(value)


def _is_small(value: object) -> bool:
    return len(json.encode(value)) <= _SMALL_FIELD_BYTES
