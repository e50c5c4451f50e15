"""`orchestrate show`: prints one spec."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...compiler import api
from ...compiler.diagnostics import BrokenSpecs
from ..completers import spec_names, specs
from ..options import existing_specs, formats
from ..terminal.output import show_bytes, show_json
from ..views.page import visible
from .list_specs import complete_kind, kind_named

if TYPE_CHECKING:
    from ...compiler.resolve.catalog import Catalog
    from ...compiler.resolve.spec import Spec


def _complete_name(ctx: click.Context, _: click.Parameter, incomplete: str) -> list[str]:
    return spec_names(f"{ctx.params.get('kind')}s", ctx.params.get("specs"), incomplete)


@click.command()
@click.argument("kind", type=kind_named, shell_complete=complete_kind)
@click.argument("name", shell_complete=_complete_name)
@click.option("--raw", is_flag=True, help="The file's own text, to copy and edit.")
@click.option("--built-in", is_flag=True, help="The built-in spec, even if the repository replaces it.")
@click.option(
    "--team",
    metavar="NAME",
    shell_complete=specs("teams"),
    help="The team whose overrides and acceptance are laid in. Default: default.",
)
@existing_specs
@formats()
def show(
    kind: str, name: str, raw: bool, built_in: bool, team: str | None, specs: Path | None, format: str
) -> None:
    """Print a spec as a run sees it, or as it is written.

    \b
    Examples:
      orchestrate show role reviewer
      orchestrate show blueprint feature --raw > specs/blueprints/mine.yaml
    """
    from ...compiler.api.expanded_spec import expand_spec
    from ...compiler.api.planning import require_spec
    from ...compiler.yaml.dumper import as_yaml

    root = api.find_root(Path.cwd())
    catalog = api.open_catalog(root, specs)
    if built_in or (raw and _is_being_written(catalog, kind, name)):
        catalog = _built_in_only(catalog)
    spec = require_spec(catalog, kind, name)
    if raw:
        _show_raw(spec, format)
    elif format == "json":
        show_json(expand_spec(catalog, spec, root, team, terse=False))
    else:
        _print(as_yaml(expand_spec(catalog, spec, root, team, terse=True)))


def _built_in_only(catalog: "Catalog") -> "Catalog":
    for spec in catalog.own:
        catalog = catalog.without(spec)
    return catalog


def _is_being_written(catalog: "Catalog", kind: str, name: str) -> bool:
    """With `> specs/roles/NAME.yaml`, the shell first makes an empty file, which hides the built-in."""
    spec = catalog.find(kind, name)
    return bool(spec and spec.document.readable and not spec.document.text and catalog.built_in(kind, name))


def _show_raw(spec: "Spec", format: str) -> None:
    if not spec.document.readable and any(finding.rule != "yaml" for finding in spec.document.errors):
        raise BrokenSpecs(spec.document.errors)
    if format == "json":
        show_json({"kind": spec.kind, "name": spec.name, "text": spec.document.text})
    else:
        _print(spec.document.text)


def _print(text: str) -> None:
    """Prints the text unchanged, except that control characters are escaped for a terminal."""
    show_bytes((visible(text) if sys.stdout.isatty() else text).encode())
