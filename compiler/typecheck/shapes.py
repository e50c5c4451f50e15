"""What is known of a value before the run."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..schema.refs import declared_fields, resolve_ref
from ..values import as_list, children, describe_kind, kind_of

_DEEPEST_REFERENCE = 4


class Shape(Struct, frozen=True, kw_only=True):
    kinds: frozenset[str] = frozenset()
    """JSON types. Empty: it could be anything."""
    fields: dict[str, "Shape"] | None = None
    """None: it could have any."""
    item: "Shape | None" = None
    choices: tuple[Any, ...] = ()
    path: str = ""
    """How the text reached it, such as `plan.tasks`."""
    optional: bool = False
    runs_when: frozenset[str] | None = None
    """For a stage that can be skipped: the facts under which it is not."""

    @property
    def nullable(self) -> bool:
        return "null" in self.kinds and len(self.kinds) > 1 and bool(self.path)

    def may_be(self, *kinds: str) -> bool:
        return not self.kinds or not self.kinds.isdisjoint(kinds)

    def described(self) -> str:
        words = " or ".join(map(describe_kind, sorted(self.kinds)))
        return f"`{self.path}` is {words}" if self.path else f"this is {words}"


ANY = Shape()
STRING, NUMBER, BOOLEAN = (Shape(kinds=frozenset([kind])) for kind in ("string", "number", "boolean"))


def list_of(item: Shape) -> Shape:
    return Shape(kinds=frozenset(["array"]), item=item)


def record(fields: dict[str, Shape]) -> Shape:
    return Shape(kinds=frozenset(["object"]), fields=fields)


def of_values(values: list[Any]) -> Shape:
    """The shape that all these values have."""
    mappings = [value for value in values if kind_of(value) == "object"]
    items = [item for value in values if kind_of(value) == "array" for item in value]
    columns: dict[str, list[Any]] = {}
    for name, value in (pair for mapping in mappings for pair in mapping.items()):
        columns.setdefault(name, []).append(value)
    fields = {name: replace(of_values(it), optional=len(it) < len(mappings)) for name, it in columns.items()}
    kinds = frozenset(map(kind_of, values))
    return Shape(kinds=kinds, fields=fields if mappings else None, item=of_values(items) if items else None)


def of_schema(schema: Any) -> Shape:
    return _Translation(schema).shape(schema)


class _Translation:
    def __init__(self, root: Any) -> None:
        self._root = root
        self._referred: dict[str, Shape] = {}
        self._depth = 0

    def shape(self, schema: Any) -> Shape:
        if isinstance(schema, bool):
            return ANY
        if "$ref" in schema:
            return ANY if "properties" in schema else self._follow(schema["$ref"])
        choices = tuple(schema.get("enum", [schema["const"]] if "const" in schema else ()))
        named = ["number" if kind == "integer" else kind for kind in as_list(schema.get("type", []))]
        kinds = named or [*map(kind_of, choices)] or (["object"] if "properties" in schema else [])
        item = self.shape(schema["items"]) if "items" in schema and "prefixItems" not in schema else None
        return Shape(kinds=frozenset(kinds), fields=self._fields(schema), item=item, choices=choices)

    def _follow(self, reference: str) -> Shape:
        if reference not in self._referred and self._depth < _DEEPEST_REFERENCE:
            self._referred[reference] = ANY  # What a schema that holds itself finds.
            self._depth += 1
            self._referred[reference] = self.shape(resolve_ref(self._root, reference) or True)
            self._depth -= 1
        return self._referred.get(reference, ANY)

    def _fields(self, schema: Any) -> dict[str, Shape] | None:
        if "properties" not in schema or schema.get("additionalProperties") or "patternProperties" in schema:
            return None

        required = schema.get("required", ())
        own = {
            name: replace(self.shape(it), optional=name not in required)
            for name, it in children(schema["properties"])
        }
        return dict.fromkeys(sorted(declared_fields(schema, self._root) - own.keys()), ANY) | own
