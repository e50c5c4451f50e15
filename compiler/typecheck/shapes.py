"""The static type of a value: what is known of it before the run."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..schema.refs import declared_fields, resolve_ref
from ..values import as_list, children, describe_kind, kind_of

_MAX_REF_DEPTH = 4


class Shape(Struct, frozen=True, kw_only=True):
    kinds: frozenset[str] = frozenset()
    """The JSON types that it can have. If this is empty, it could be anything."""
    fields: dict[str, "Shape"] | None = None
    """None means that it could have any field."""
    item: "Shape | None" = None
    choices: tuple[Any, ...] = ()
    path: str = ""
    """How the text reached it, such as `plan.tasks`."""
    optional: bool = False
    runs_when: frozenset[str] | None = None
    """For a stage that can be skipped, the facts under which it runs."""

    @property
    def nullable(self) -> bool:
        return "null" in self.kinds and len(self.kinds) > 1 and bool(self.path)

    def may_be(self, *kinds: str) -> bool:
        return not self.kinds or not self.kinds.isdisjoint(kinds)

    def described(self) -> str:
        words = " or ".join(map(describe_kind, sorted(self.kinds)))
        return f"`{self.path}` is {words}" if self.path else f"this is {words}"


ANY = Shape()
STRING = Shape(kinds=frozenset(["string"]))
NUMBER = Shape(kinds=frozenset(["number"]))
BOOLEAN = Shape(kinds=frozenset(["boolean"]))


def list_of(item: Shape) -> Shape:
    return Shape(kinds=frozenset(["array"]), item=item)


def record(fields: dict[str, Shape]) -> Shape:
    return Shape(kinds=frozenset(["object"]), fields=fields)


def of_values(values: list[Any]) -> Shape:
    """Returns the narrowest shape that covers all these values."""
    mappings = [value for value in values if kind_of(value) == "object"]
    field_values: dict[str, list[Any]] = {}
    for mapping in mappings:
        for name, value in mapping.items():
            field_values.setdefault(name, []).append(value)
    fields: dict[str, Shape] = {}
    for name, present in field_values.items():
        fields[name] = replace(of_values(present), optional=len(present) < len(mappings))
    items: list[Any] = []
    for value in values:
        if kind_of(value) == "array":
            items += value
    return Shape(
        kinds=frozenset(map(kind_of, values)),
        fields=fields if mappings else None,
        item=of_values(items) if items else None,
    )


def of_schema(schema: Any) -> Shape:
    """Returns the shape of the values that a JSON Schema accepts."""
    return _SchemaConverter(schema).shape(schema)


class _SchemaConverter:
    def __init__(self, root: Any) -> None:
        self._root = root
        self._shapes_by_ref: dict[str, Shape] = {}
        self._depth = 0

    def shape(self, schema: Any) -> Shape:
        if isinstance(schema, bool):
            return ANY
        if "$ref" in schema:
            return ANY if "properties" in schema else self._shape_of_ref(schema["$ref"])
        choices: tuple[Any, ...] = ()
        if "enum" in schema:
            choices = tuple(schema["enum"])
        elif "const" in schema:
            choices = (schema["const"],)
        item = None
        if "items" in schema and "prefixItems" not in schema:
            item = self.shape(schema["items"])
        return Shape(kinds=_kinds(schema, choices), fields=self._fields(schema), item=item, choices=choices)

    def _shape_of_ref(self, ref: str) -> Shape:
        if ref not in self._shapes_by_ref and self._depth < _MAX_REF_DEPTH:
            self._shapes_by_ref[ref] = ANY  # This ends the recursion for a schema that refers to itself.
            self._depth += 1
            self._shapes_by_ref[ref] = self.shape(resolve_ref(self._root, ref) or True)
            self._depth -= 1
        return self._shapes_by_ref.get(ref, ANY)

    def _fields(self, schema: Any) -> dict[str, Shape] | None:
        if "properties" not in schema or schema.get("additionalProperties") or "patternProperties" in schema:
            return None
        required = schema.get("required", ())
        own: dict[str, Shape] = {}
        for name, field in children(schema["properties"]):
            own[name] = replace(self.shape(field), optional=name not in required)
        declared_elsewhere = sorted(declared_fields(schema, self._root) - own.keys())
        return dict.fromkeys(declared_elsewhere, ANY) | own


def _kinds(schema: Any, choices: tuple[Any, ...]) -> frozenset[str]:
    if types := as_list(schema.get("type", [])):
        return frozenset("number" if kind == "integer" else kind for kind in types)
    if choices:
        return frozenset(map(kind_of, choices))
    if "properties" in schema:
        return frozenset(["object"])
    return frozenset()
