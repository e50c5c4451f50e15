"""Templates: sandboxed Jinja, rendered once. Plain text never loads Jinja."""

import re
from typing import Any

from ..values import Lookup, kind_of


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{#" in text


def render(text: str, lookup: Lookup) -> str:
    if not is_template(text):
        return text
    from . import jinja

    return jinja.render(text, lookup)


def render_value(value: Any, lookup: Lookup) -> Any:
    """Renders every string in a value. One that is a single `{{ ... }}` keeps the type of what it gives."""
    if kind_of(value) == "object":
        return {key: render_value(each, lookup) for key, each in value.items()}
    if kind_of(value) == "array":
        return [render_value(each, lookup) for each in value]
    if not isinstance(value, str) or not is_template(value):
        return value
    from . import jinja

    return jinja.evaluate(value, lookup)


def names(text: str) -> frozenset[str]:
    """The names that a template reads."""
    if not is_template(text):
        return frozenset()
    from . import jinja

    return jinja.names(text)


_END_OF_RAW = re.compile(r"\{%(?=[-+]?\s*endraw)")


def literal(text: str, *, before_a_tag: bool = False) -> str:
    if not is_template(text) and not (before_a_tag and text.endswith("{")):
        return text
    return "{% raw %}" + _END_OF_RAW.sub("{% endraw %}{{ '{%' }}{% raw %}", text) + "{% endraw %}"
