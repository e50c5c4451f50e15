"""`orchestrate list`."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click
from msgspec import Struct

from ...compiler import api
from ...compiler.sources import KINDS
from ...compiler.suggestions import did_you_mean
from ..options import existing_specs, formats
from ..terminal.output import show, show_json
from ..views.formatting import first_line
from ..views.page import Block, Heading, Line, Span, Table, Text

if TYPE_CHECKING:
    from ...compiler.resolve.catalog import Catalog
    from ...compiler.resolve.spec import Spec


def kind_named(word: str) -> str:
    """In the singular or the plural."""
    kind = word.lower().removesuffix("s")
    if kind not in KINDS:
        raise ValueError(f"`{word}` is no kind of spec{did_you_mean(kind, KINDS)}")
    return kind


def complete_kind(_ctx: click.Context, _param: click.Parameter, incomplete: str) -> list[str]:
    return [kind for kind in KINDS if kind.startswith(incomplete)]


class Listed(Struct, frozen=True, kw_only=True):
    kind: str
    name: str
    source: Literal["built-in", "repository"]
    description: str
    file: str | None
    replaces_built_in: bool
    broken: bool
    """It cannot be read, or breaks its schema."""


@click.command("list")
@click.argument("kind", required=False, type=kind_named, shell_complete=complete_kind)
@existing_specs
@formats()
def list_specs(kind: str | None, specs: Path | None, format: str) -> None:
    """List the specs: the repository's and the built-in ones.

    KIND, such as roles or blueprints, keeps it to one kind.
    """
    catalog = api.open_catalog(api.find_root(Path.cwd()), specs)
    kinds = [kind] if kind else KINDS
    found = {it: [_listed(catalog, spec) for spec in catalog.every(it)] for it in kinds}
    if format == "json":
        show_json([each for specs in found.values() for each in specs])
    else:
        show([block for it, specs in found.items() for block in _section(it, specs)])


def _listed(catalog: "Catalog", spec: "Spec") -> Listed:
    return Listed(
        kind=spec.kind,
        name=spec.name,
        source="built-in" if spec.built_in else "repository",
        description=" ".join((spec["description"].value or "").split()),
        file=None if spec.built_in else os.path.relpath(spec.document.path),
        replaces_built_in=not spec.built_in and catalog.built_in(spec.kind, spec.name) is not None,
        broken=bool(spec.faults),
    )


def _section(kind: str, specs: Sequence[Listed]) -> Iterator[Block]:
    yield Heading(f"{kind.capitalize()}s")
    own_first = sorted(specs, key=lambda it: it.source == "built-in")
    yield Table([_row(each) for each in own_first], clip=True) if specs else Line("none", indent=2)


def _row(spec: Listed) -> tuple[Text, ...]:
    source = "replaces built-in" if spec.replaces_built_in else spec.source
    about = Span("has errors: see `orchestrate lint`", "bad") if spec.broken else first_line(spec.description)
    return spec.name, Span(source, "faint" if spec.source == "built-in" else "code"), about
