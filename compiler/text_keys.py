"""Which keys hold templates, and which conditions. Lint checks, and a Plan is made, by these tables."""

from collections.abc import Iterable
from typing import get_args

from .plan import Gate
from .spec import Entry

_TEMPLATES = {
    "stage": {"run", "prompt", "owns", "artifacts", "env", "with"},
    "role": {"prompt", "owns"},
    "gate": {key for kind in get_args(Gate) for key in kind.TEMPLATES},
    "command": {"run", "env"},
}
_CONDITIONS = [key for kind in get_args(Gate) for key in kind.CONDITIONS]


def templated(form: str, entries: Iterable[Entry]) -> list[Entry]:
    """Those of a stage, a role, a gate or a tool's command whose strings are templates."""
    keys = _TEMPLATES.get(form, ())
    return [it for it in entries if it.key in keys and not (it.key == "run" and isinstance(it.value, str))]


def conditions(gate: Entry) -> list[Entry]:
    """What a gate requires, which is all but its `when`."""
    return gate.among(_CONDITIONS)
