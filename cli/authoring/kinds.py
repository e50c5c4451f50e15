"""How a kind of spec is named on the command line."""

import click

from ...compiler.sources import KINDS
from ...compiler.suggestions import advice


def kind_named(word: str) -> str:
    """In the singular or the plural."""
    kind = word.lower().removesuffix("s")
    if kind not in KINDS:
        raise ValueError(f"`{word}` is no kind of spec{advice(kind, KINDS)}")
    return kind


def complete_kind(_ctx: click.Context, _param: click.Parameter, incomplete: str) -> list[str]:
    return [kind for kind in KINDS if kind.startswith(incomplete)]
