"""`orchestrate import`."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec import Struct

from ...compiler import api
from ...compiler.diagnostics import Diagnostic, as_text
from ...compiler.errors import UserError
from ..options import existing_specs, formats
from ..scaffold.new_files import create_spec
from ..terminal.output import show, show_json
from ..views.formatting import short_list
from ..views.messages import step
from ..views.page import BLANK, Block, Line, Shell, Span, Table, Verbatim, section

if TYPE_CHECKING:
    from ...compiler.importers.result import ImportedSpec, ImportNote, ImportResult


class Imported(Struct, frozen=True):
    kind: str
    name: str
    file: str
    state: str
    source: str


@click.command("import")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path), metavar="PATH..."
)
@existing_specs
@formats()
def import_agents(paths: tuple[Path, ...], specs: Path | None, format: str) -> None:
    """Turn Claude Code subagents and CrewAI crews into specs.

    PATH is a subagent's Markdown file, an agents.yaml or a tasks.yaml, or a folder to search for them.
    It overwrites nothing. Exits 1 if a file could not be read, or if the new specs have an error.
    """
    from ...compiler.importers.scan import scan_paths

    root = api.find_root(Path.cwd())
    result = scan_paths(paths, api.open_catalog(root, specs))
    if not result.drafts:
        raise _nothing_found(result, paths)
    imported = [_save(draft, specs or root / "specs") for draft in result.drafts.values()]
    files = {os.path.abspath(it.file) for it in imported}  # noqa: PTH100
    findings = [it for it in api.lint(root, specs) if os.path.normpath(it.file) in files]
    if format == "json":
        lost = {"notes": result.notes, "skipped": result.skipped, "failed": result.failed}
        show_json({"specs": imported, **lost, "findings": findings})
    else:
        show(_page(result, imported, findings, specs))
    if result.failed or any(it.severity == "error" for it in findings):
        raise SystemExit(1)


def _nothing_found(result: "ImportResult", paths: Sequence[Path]) -> UserError:
    reasons = "".join(f"\n  {it.source}: {it.message}" for it in (result.failed or result.skipped)[:10])
    return UserError(
        f"Nothing in {short_list([str(path) for path in paths])} can be imported.{reasons}",
        "Give Claude Code subagent files, as in .claude/agents, or a crew's agents.yaml and tasks.yaml.",
    )


def _save(draft: "ImportedSpec", specs: Path) -> Imported:
    from ...compiler.yaml.dumper import as_yaml

    outcome = create_spec(specs, draft.kind, draft.name, as_yaml(draft.keys))
    # A file under the draft's name holds the same spec, if perhaps with other comments or layout.
    state = "written" if outcome.state == "written" else "unchanged"
    return Imported(draft.kind, draft.name, outcome.file, state, draft.source)


def _page(
    result: "ImportResult", imported: list[Imported], findings: list[Diagnostic], specs: Path | None
) -> Iterator[Block]:
    rows = [(Span(it.state, "good" if it.state == "written" else "faint"), it.file) for it in imported]
    yield Table(rows, indent=0)
    yield from section("Not carried over as it was", _notes(result.notes))
    yield from section("Skipped", _notes(result.skipped))
    yield from section(Span("Could not be read", "bad"), _notes(result.failed, most=None))
    if findings:
        yield from (BLANK, Verbatim(as_text(findings)))
    yield from section("Next", _previews(list(result.drafts.values()), specs))


def _notes(notes: "list[ImportNote]", most: int | None = 3) -> Iterator[Block]:
    sources: dict[str, dict[str, None]] = {}
    for note in notes:
        sources.setdefault(note.message, {})[note.source] = None
    for message, files in sources.items():
        yield Line(message, indent=2)
        yield Line(Span(short_list(list(files), most), "faint"), indent=4)


def _previews(drafts: "list[ImportedSpec]", specs: Path | None) -> Iterator[Shell]:
    teams: dict[Any, str] = {it.keys["blueprint"]: it.name for it in drafts if it.kind == "team"}
    for blueprint in (it for it in drafts if it.kind == "blueprint"):
        words = ["--team", teams[blueprint.name]] if blueprint.name in teams else [blueprint.name]
        words += ["--specs", str(specs)] if specs else []
        inputs = [word for name in blueprint.keys.get("inputs", ()) for word in ("--input", f"{name}=VALUE")]
        yield step(f"Preview {blueprint.name}", *words, "--task", "Describe the job", *inputs)
