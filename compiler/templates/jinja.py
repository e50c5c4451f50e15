"""Jinja, set up to treat its values as JSON."""

import json
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, Undefined, meta, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ..errors import EvaluationError
from ..values import Lookup, as_json, short_json

MAPPING_METHODS = ("items", "keys", "values", "get")


class _Absent(StrictUndefined):
    """An optional field that is not there: `if` and `for` can ask about it, but it cannot be printed."""

    def __bool__(self) -> bool:  # pyright: ignore[reportIncompatibleVariableOverride]
        return False

    def __iter__(self) -> Iterator[Any]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return iter(())

    def as_method(self) -> Any:
        if self._undefined_name not in MAPPING_METHODS:
            self._fail_with_undefined_error()
        return getattr(self._undefined_obj, self._undefined_name)


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        return self._field(obj, attribute) if type(obj) is dict else super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        return self._field(obj, argument) if type(obj) is dict else super().getitem(obj, argument)

    def _field(self, owner: Any, name: str) -> Any:
        if name in owner:
            return owner[name]
        return _Absent(f"{short_json(owner)} has no field `{name}`", owner, name)

    def call(self, context: Context, callee: Any, /, *args: Any, **kwargs: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        """`x.items` is a field of the mapping, and only `x.items()` is its method."""
        if isinstance(callee, _Absent):
            callee = callee.as_method()
        return super().call(context, callee, *args, **kwargs)


def _printed(value: object) -> str:
    return str(value) if isinstance(value, str | Undefined) else as_json(value)


JINJA = _Sandbox(undefined=StrictUndefined, finalize=_printed, keep_trailing_newline=True, optimized=False)
FUNCTIONS: dict[str, Any] = {
    it: JINJA.globals[it] for it in ("range", "namespace", "dict", "joiner", "cycler")
}
JINJA.globals = {}  # Jinja would let a global hide a stage of the same name.


@contextmanager
def _failures(text: str) -> Generator[None]:
    try:
        yield
    except EvaluationError:
        raise
    except Exception as error:  # A filter can raise anything.
        raise EvaluationError(f"in the template {short_json(text)}: {error}") from None


@lru_cache(maxsize=4096)
def names(text: str) -> frozenset[str]:
    with _failures(text):
        return frozenset(meta.find_undeclared_variables(JINJA.parse(text)))


def render(text: str, lookup: Lookup) -> str:
    values = _values(text, lookup)
    with _failures(text):
        return _compiled(text).render(values)


def evaluate(text: str, lookup: Lookup) -> Any:
    values = _values(text, lookup)
    with _failures(text):
        if (template := _compiled_to_assign(text)) is None:
            return _compiled(text).render(values)
        result: Any = vars(template.make_module(values))["result"]
        if isinstance(result, _Absent):
            return None
        return str(result) if isinstance(result, str) else json.loads(as_json(result))


def lone_expression(tree: nodes.Template) -> nodes.Expr | None:
    """What a template prints, if it is one `{{ ... }}` and nothing else."""
    match tree.body:
        case [nodes.Output(nodes=[only])] if not isinstance(only, nodes.TemplateData):
            return only
        case _:
            return None


def _values(text: str, lookup: Lookup) -> dict[str, Any]:
    values = dict(FUNCTIONS)
    for name in names(text):
        with suppress(KeyError):  # Jinja fails where the name is used, and `is defined` still works.
            values[name] = lookup(name)
    return values


@lru_cache(maxsize=4096)
def _compiled(text: str) -> Template:
    return JINJA.from_string(text)


@lru_cache(maxsize=4096)
def _compiled_to_assign(text: str) -> Template | None:
    if (only := lone_expression(JINJA.parse(text))) is None:
        return None
    return JINJA.from_string(nodes.Template([nodes.Assign(nodes.Name("result", "store"), only, lineno=1)]))
