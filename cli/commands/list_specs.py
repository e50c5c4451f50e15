"""`orchestrate list`: lists the repository's specs and the built-in ones."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click
from msgspec import Struct

from ...compiler import api
from ...compiler.sources import KINDS
from ...compiler.text.suggestions import did_you_mean
from ..options import existing_specs, formats
from ..terminal.output import show, show_json
from ..views.formatting import first_line
from ..views.page import Block, Heading, Line, Span, Table, Text

if TYPE_CHECKING:
    from ...compiler.resolve.catalog import Catalog
    from ...compiler.resolve.spec import Spec


def kind_named(word: str) -> str:
    """Returns the kind of spec that a word names, in the singular or the plural."""
    kind = word.lower().removesuffix("s")
    if kind not in KINDS:
        raise ValueError(f"`{word}` is no kind of spec{did_you_mean(kind, KINDS)}")
    return kind


def complete_kind(_ctx: click.Context, _param: click.Parameter, incomplete: str) -> list[str]:
    return [kind for kind in KINDS if kind.startswith(incomplete)]


class ListedSpec(Struct, frozen=True, kw_only=True):
    kind: str
    name: str
    source: Literal["built-in", "repository"]
    description: str
    file: str | None
    replaces_built_in: bool
    broken: bool
    """Whether the spec cannot be read, or does not match its schema."""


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
    listed: list[ListedSpec] = []
    page: list[Block] = []
    for listed_kind in kinds:
        of_kind = [_describe(catalog, spec) for spec in catalog.every(listed_kind)]
        listed += of_kind
        page += _section(listed_kind, of_kind)
    if format == "json":
        show_json(listed)
    else:
        show(page)


def _describe(catalog: "Catalog", spec: "Spec") -> ListedSpec:
    return ListedSpec(
        kind=spec.kind,
        name=spec.name,
        source="built-in" if spec.built_in else "repository",
        description=" ".join((spec["description"].value or "").split()),
        file=None if spec.built_in else os.path.relpath(spec.document.path),
        replaces_built_in=not spec.built_in and catalog.built_in(spec.kind, spec.name) is not None,
        broken=bool(spec.errors),
    )


def _section(kind: str, specs: Sequence[ListedSpec]) -> Iterator[Block]:
    yield Heading(f"{kind.capitalize()}s")
    if specs:
        own_first = sorted(specs, key=lambda spec: spec.source == "built-in")
        yield Table([_row(spec) for spec in own_first], clip=True)
    else:
        yield Line("none", indent=2)


def _row(spec: ListedSpec) -> tuple[Text, ...]:
    source = "replaces built-in" if spec.replaces_built_in else spec.source
    about = Span("has errors: see `orchestrate lint`", "bad") if spec.broken else first_line(spec.description)
    return spec.name, Span(source, "faint" if spec.source == "built-in" else "code"), about
