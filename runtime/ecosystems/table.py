"""The list of languages."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TypeVar

from .ecosystem import Ecosystem

# Each name is a module in `languages/`. A repository's commands run in this order.
_LANGUAGES = (
    "python",
    "node",
    "go",
    "rust",
    "java",
    "ruby",
    "php",
    "c",
    "dotnet",
    "elixir",
    "perl",
    "zig",
    "make",
)

ECOSYSTEMS: tuple[Ecosystem, ...] = tuple(
    import_module(f".languages.{name}", __package__).ECOSYSTEM for name in _LANGUAGES
)

T = TypeVar("T")


def gather(field: Callable[[Ecosystem], Iterable[T]]) -> tuple[T, ...]:
    """Returns the values of all languages, as in `gather(lambda ecosystem: ecosystem.litter)`."""
    values: list[T] = []
    for ecosystem in ECOSYSTEMS:
        values.extend(field(ecosystem))
    return tuple(values)
