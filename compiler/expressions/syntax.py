"""The syntax tree of an expression. It is apart from the parser so that importing it does not load Lark."""

from typing import Any

from msgspec import Struct


class ExpressionNode(Struct, frozen=True):
    kind: str
    """`literal`, `name`, `field`, `index`, `list`, `unary`, `binary`, `call` or `each`."""
    offset: int
    value: Any = None
    """The constant, the name, the field, the operator, the function, or the variable of `each`."""
    parts: tuple["ExpressionNode", ...] = ()
    depth: int = 0

    def names(self) -> frozenset[str]:
        """Returns the names that it reads, without the variables that it binds itself."""
        if self.kind == "name":
            return frozenset([self.value])
        if self.kind == "each":
            body, source = self.parts
            return (body.names() - {self.value}) | source.names()
        found: frozenset[str] = frozenset()
        for part in self.parts:
            found |= part.names()
        return found
