"""One spec, checked against its schema, and a cursor for reading it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, get_args

from ..diagnostics import Diagnostic
from ..plan import Gate
from ..schema import spec_format
from ..schema.schema_check import CheckedSpec, check_schema
from ..sources import Source
from ..values import ValuePath, children
from ..yaml.document import Document

_HOLD_PARTS = {"stages": "stage", "members": "role", "commands": "command"}


class Spec:
    def __init__(self, kind: str, source: Source, *, built_in: bool) -> None:
        self.kind, self.name, self.built_in = kind, source.name, built_in
        self.document = document = Document(source)
        # The built-in specs are checked by the project's tests, not on every start.
        self._screened = screened = CheckedSpec(document.data) if built_in else check_schema(kind, document)
        self.faults = [*document.faults, *map(document.locate, screened.violations)]
        self.root = SpecValue(
            self, (), spec_format.interpreted(screened.data, spec_format.schema(kind), document.written)
        )

    def __getitem__(self, key: str) -> "SpecValue":
        return self.root[key]

    @cached_property
    def parts(self) -> list[tuple[str, "SpecValue"]]:
        """The spec itself, and each stage, inline gate, member and command in it, with its form."""
        parts = [(self.kind, self.root)]
        for holder in self.root.entries_for(_HOLD_PARTS):
            parts += [(_HOLD_PARTS[holder.key], part) for part in holder]
        return parts + [("gate", gate) for gate in self.listed_gates if gate.is_mapping]

    @cached_property
    def listed_gates(self) -> list["SpecValue"]:
        lists = [stage["gates"] for stage in self["stages"]] + self.root.entries_for(("gates", "acceptance"))
        return [gate for gates in lists for gate in gates]

    def doubts(self, entry: "SpecValue") -> bool:
        screened = self._screened
        return entry.at in screened.damaged or (not entry and entry.at[:-1] in screened.incomplete)


class SpecValue:
    """A value in a spec. It is false where the key is absent, and then has no parts."""

    __slots__ = ("at", "spec", "value")

    def __init__(self, spec: Spec, at: ValuePath, value: Any) -> None:
        self.spec, self.at, self.value = spec, at, value

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "SpecValue":
        return SpecValue(self.spec, (*self.at, key), self.value.get(key) if self.is_mapping else None)

    def __iter__(self) -> Iterator["SpecValue"]:
        """The items of a list, or the values of a mapping."""
        if not self.value:
            return iter(())
        return (SpecValue(self.spec, (*self.at, key), value) for key, value in children(self.value))

    def entries_for(self, keys: Iterable[str]) -> list["SpecValue"]:
        """The entries for those of these keys that it has."""
        return [self[key] for key in keys if self.value.get(key) is not None] if self.is_mapping else []

    @property
    def key(self) -> str:
        return str(self.at[-1])

    @property
    def is_mapping(self) -> bool:
        return type(self.value) is dict

    @property
    def has_error(self) -> bool:
        """It has a reported mistake, or is perhaps absent only because of one."""
        return self.spec.doubts(self)

    def below(self, at: ValuePath) -> "SpecValue":
        """A place inside it, to report at."""
        return SpecValue(self.spec, (*self.at, *at), None)

    def error(
        self, rule: str, message: str, *, offset: int | None = None, on_key: bool = False
    ) -> Diagnostic:
        return self.spec.document.diagnose(self.at, rule, message, offset=offset, on_key=on_key)

    def warning(
        self, rule: str, message: str, *, offset: int | None = None, on_key: bool = False
    ) -> Diagnostic:
        return self.spec.document.diagnose(self.at, rule, message, "warning", offset=offset, on_key=on_key)


_TEMPLATES = {
    "stage": {"run", "prompt", "owns", "artifacts", "env", "with"},
    "role": {"prompt", "owns"},
    "gate": {key for kind in get_args(Gate) for key in kind.TEMPLATES},
    "command": {"run", "env"},
}
_CONDITIONS = [key for kind in get_args(Gate) for key in kind.CONDITIONS]


def templated(form: str, entries: Iterable[SpecValue]) -> list[SpecValue]:
    """Those of a stage, a role, a gate or a tool's command whose strings are templates."""
    keys = _TEMPLATES.get(form, ())
    return [it for it in entries if it.key in keys and not (it.key == "run" and isinstance(it.value, str))]


def conditions(gate: SpecValue) -> list[SpecValue]:
    """What a gate requires, which is all but its `when`."""
    return gate.entries_for(_CONDITIONS)
