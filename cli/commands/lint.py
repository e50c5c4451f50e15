"""`orchestrate lint`: checks the specs and prints the findings."""

from pathlib import Path

import click

from ...compiler import api
from ..options import existing_specs, formats
from ..views.findings import FORMATS


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]...")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@existing_specs
@formats("github", "sarif")
def lint(files: tuple[Path, ...], strict: bool, specs: Path | None, format: str) -> None:
    """Find the mistakes in the specs, before anything runs.

    With FILEs, check those and the specs that rest on them. Exits 1 if there is an error.
    """
    findings = api.lint(api.find_root(Path.cwd()), specs, files)
    if output := FORMATS[format](findings):
        click.echo(output)
    if any(strict or finding.severity == "error" for finding in findings):
        raise SystemExit(1)
