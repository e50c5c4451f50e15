"""One spec, checked against its schema, and a cursor for reading it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

from ..diagnostics import Diagnostic
from ..plan import GATE_CLASSES
from ..schema import spec_format
from ..schema.schema_check import CheckedSpec, check_schema
from ..sources import Source
from ..values import ValuePath, children
from ..yaml.document import Document

# The keys that hold parts of a spec, and the form of those parts.
_PART_FORMS = {"stages": "stage", "members": "role", "commands": "command"}


class Spec:
    def __init__(self, kind: str, source: Source, *, built_in: bool) -> None:
        self.kind, self.name, self.built_in = kind, source.name, built_in
        self.document = Document(source)
        # The built-in specs are checked by the project's tests, not on every start.
        self._checked = CheckedSpec(self.document.data) if built_in else check_schema(kind, self.document)
        self.errors = [*self.document.errors, *map(self.document.locate, self._checked.violations)]
        """The errors in its YAML and against its schema."""
        values = spec_format.interpreted(self._checked.data, spec_format.schema(kind), self.document.written)
        self.root = SpecValue(self, (), values)

    def __getitem__(self, key: str) -> "SpecValue":
        return self.root[key]

    @cached_property
    def parts(self) -> list[tuple[str, "SpecValue"]]:
        """The spec itself, and each stage, inline gate, member and command in it.

        Each comes after its form, which is the spec's kind, `stage`, `gate`, `role` or `command`.
        """
        parts = [(self.kind, self.root)]
        for holder in self.root.entries_for(_PART_FORMS):
            parts += [(_PART_FORMS[holder.key], part) for part in holder]
        return parts + [("gate", gate) for gate in self.listed_gates if gate.is_mapping]

    @cached_property
    def listed_gates(self) -> list["SpecValue"]:
        """Every entry of a list of gates in the spec. Each is a name or an inline gate."""
        lists = [stage["gates"] for stage in self["stages"]] + self.root.entries_for(("gates", "acceptance"))
        return list(chain.from_iterable(lists))

    def has_error_at(self, entry: "SpecValue") -> bool:
        if entry.at in self._checked.damaged:
            return True
        return not entry and entry.at[:-1] in self._checked.incomplete


class SpecValue:
    """A value in a spec, with its path, so that a rule can report at it.

    Looking up an absent key is no error. It returns a value that is false and has no children, so
    `spec["workspace"]["setup"]` is always safe.
    """

    __slots__ = ("at", "spec", "value")

    def __init__(self, spec: Spec, at: ValuePath, value: Any) -> None:
        self.spec, self.at, self.value = spec, at, value

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "SpecValue":
        return SpecValue(self.spec, (*self.at, key), self.value.get(key) if self.is_mapping else None)

    def __iter__(self) -> Iterator["SpecValue"]:
        """Yields the items of a list, or the values of a mapping."""
        if not self.value:
            return iter(())
        return (SpecValue(self.spec, (*self.at, key), value) for key, value in children(self.value))

    def entries_for(self, keys: Iterable[str]) -> list["SpecValue"]:
        """Returns the values of those of these keys that are present."""
        if not self.is_mapping:
            return []
        return [self[key] for key in keys if self.value.get(key) is not None]

    @property
    def key(self) -> str:
        return str(self.at[-1])

    @property
    def is_mapping(self) -> bool:
        return type(self.value) is dict

    @property
    def has_error(self) -> bool:
        """Whether the value has a reported mistake, or may be absent only because of one."""
        return self.spec.has_error_at(self)

    def below(self, at: ValuePath) -> "SpecValue":
        """Returns a place inside this value, only to report at."""
        return SpecValue(self.spec, (*self.at, *at), None)

    def error(
        self, rule: str, message: str, *, offset: int | None = None, on_key: bool = False
    ) -> Diagnostic:
        return self.spec.document.diagnose(self.at, rule, message, offset=offset, on_key=on_key)

    def warning(
        self, rule: str, message: str, *, offset: int | None = None, on_key: bool = False
    ) -> Diagnostic:
        return self.spec.document.diagnose(self.at, rule, message, "warning", offset=offset, on_key=on_key)


_TEMPLATE_KEYS = {
    "stage": {"run", "prompt", "owns", "artifacts", "env", "with"},
    "role": {"prompt", "owns"},
    "gate": set(chain.from_iterable(gate.TEMPLATES for gate in GATE_CLASSES.values())),
    "command": {"run", "env"},
}
_CONDITION_KEYS = list(chain.from_iterable(gate.CONDITIONS for gate in GATE_CLASSES.values()))


def templated(form: str, entries: Iterable[SpecValue]) -> list[SpecValue]:
    """Returns the entries of a stage, a role, a gate or a tool's command whose strings are templates."""
    keys = _TEMPLATE_KEYS.get(form, ())
    return [entry for entry in entries if entry.key in keys and not _is_shell_string(entry)]


def _is_shell_string(entry: SpecValue) -> bool:
    """A shell string is never a template, so that no text of a user or an agent can become shell code."""
    return entry.key == "run" and isinstance(entry.value, str)


def conditions(gate: SpecValue) -> list[SpecValue]:
    """Returns the expressions that a gate requires to be true. Its `when` is not among them."""
    return gate.entries_for(_CONDITION_KEYS)
