"""Sets up sandboxed Jinja so that it treats its values as JSON."""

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


class _AbsentField(StrictUndefined):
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
        return _AbsentField(f"{short_json(owner)} has no field `{name}`", owner, name)

    def call(self, context: Context, callee: Any, /, *args: Any, **kwargs: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        """`x.items` is a field of the mapping, and expression `x.items()` is its method."""
        if isinstance(callee, _AbsentField):
            callee = callee.as_method()
        return super().call(context, callee, *args, **kwargs)


def _to_text(value: object) -> str:
    return str(value) if isinstance(value, str | Undefined) else as_json(value)


JINJA = _Sandbox(undefined=StrictUndefined, finalize=_to_text, keep_trailing_newline=True, optimized=False)
FUNCTIONS: dict[str, Any] = {
    name: JINJA.globals[name] for name in ("range", "namespace", "dict", "joiner", "cycler")
}
JINJA.globals = {}  # Jinja would let a global hide a stage of the same name.


@contextmanager
def _as_evaluation_error(text: str) -> Generator[None]:
    try:
        yield
    except EvaluationError:
        raise
    except Exception as error:  # A filter can raise anything.
        raise EvaluationError(f"in the template {short_json(text)}: {error}") from None


@lru_cache(maxsize=4096)
def names(text: str) -> frozenset[str]:
    with _as_evaluation_error(text):
        return frozenset(meta.find_undeclared_variables(JINJA.parse(text)))


def render(text: str, lookup: Lookup) -> str:
    values = _look_up_names(text, lookup)
    with _as_evaluation_error(text):
        return _compile(text).render(values)


def evaluate(text: str, lookup: Lookup) -> Any:
    """Returns the JSON value of a template that is one `{{ ... }}`, and renders any other as text."""
    values = _look_up_names(text, lookup)
    with _as_evaluation_error(text):
        template = _compile_as_assignment(text)
        if template is None:
            return _compile(text).render(values)
        result: Any = vars(template.make_module(values))["result"]
        if isinstance(result, _AbsentField):
            return None
        return str(result) if isinstance(result, str) else json.loads(as_json(result))


def lone_expression(tree: nodes.Template) -> nodes.Expr | None:
    """Returns the expression of a template that is one `{{ ... }}` and nothing else."""
    match tree.body:
        case [nodes.Output(nodes=[expression])] if not isinstance(expression, nodes.TemplateData):
            return expression
        case _:
            return None


def _look_up_names(text: str, lookup: Lookup) -> dict[str, Any]:
    values = dict(FUNCTIONS)
    for name in names(text):
        with suppress(KeyError):  # Jinja fails where the name is used, and `is defined` still works.
            values[name] = lookup(name)
    return values


@lru_cache(maxsize=4096)
def _compile(text: str) -> Template:
    return JINJA.from_string(text)


@lru_cache(maxsize=4096)
def _compile_as_assignment(text: str) -> Template | None:
    """Turns `{{ x }}` into `{% set result = x %}`, so that the value can be read without being printed."""
    expression = lone_expression(JINJA.parse(text))
    if expression is None:
        return None
    assignment = nodes.Assign(nodes.Name("result", "store"), expression, lineno=1)
    return JINJA.from_string(nodes.Template([assignment]))
