"""Renders the templates in specs. What a template prints is never rendered again.

`jinja.py` sets up the sandbox. It is imported late, so that plain text never loads Jinja.
"""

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
    """Renders every string in a value. A string that is a single `{{ ... }}` keeps its value's type."""
    if kind_of(value) == "object":
        return {key: render_value(part, lookup) for key, part in value.items()}
    if kind_of(value) == "array":
        return [render_value(part, lookup) for part in value]
    if not isinstance(value, str) or not is_template(value):
        return value
    from . import jinja

    return jinja.evaluate(value, lookup)


def names(text: str) -> frozenset[str]:
    """Returns the names that a template reads."""
    if not is_template(text):
        return frozenset()
    from . import jinja

    return jinja.names(text)


_END_OF_RAW = re.compile(r"\{%(?=[-+]?\s*endraw)")


def literal(text: str, *, before_a_tag: bool = False) -> str:
    """Returns a template that renders as exactly this text. Set `before_a_tag` if a `{{` will follow it."""
    if not is_template(text) and not (before_a_tag and text.endswith("{")):
        return text
    return "{% raw %}" + _END_OF_RAW.sub("{% endraw %}{{ '{%' }}{% raw %}", text) + "{% endraw %}"
