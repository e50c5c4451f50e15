"""`orchestrate import`: turns Claude Code subagents and CrewAI crews into specs."""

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
from ..views.formatting import file_row, short_list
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
    if not result.specs:
        raise _nothing_found(result, paths)
    imported = [_save(draft, specs or root / "specs") for draft in result.specs.values()]
    files = {os.path.abspath(spec.file) for spec in imported}  # noqa: PTH100
    findings = [finding for finding in api.lint(root, specs) if os.path.normpath(finding.file) in files]
    if format == "json":
        lost = {"notes": result.notes, "skipped": result.skipped, "failed": result.failed}
        show_json({"specs": imported, **lost, "findings": findings})
    else:
        show(_page(result, imported, findings, specs))
    if result.failed or any(finding.severity == "error" for finding in findings):
        raise SystemExit(1)


def _nothing_found(result: "ImportResult", paths: Sequence[Path]) -> UserError:
    reasons = "".join(f"\n  {note.source}: {note.message}" for note in (result.failed or result.skipped)[:10])
    return UserError(
        f"Nothing in {short_list([str(path) for path in paths])} can be imported.{reasons}",
        "Give Claude Code subagent files, as in .claude/agents, or a crew's agents.yaml and tasks.yaml.",
    )


def _save(draft: "ImportedSpec", specs: Path) -> Imported:
    from ...compiler.yaml.dumper import as_yaml

    outcome = create_spec(specs, draft.kind, draft.name, as_yaml(draft.keys))
    # If a file has the draft's name, it holds the same spec, though its comments or layout may differ.
    state = "written" if outcome.state == "written" else "unchanged"
    return Imported(draft.kind, draft.name, outcome.file, state, draft.source)


def _page(
    result: "ImportResult", imported: list[Imported], findings: list[Diagnostic], specs: Path | None
) -> Iterator[Block]:
    rows = [file_row(spec.state, spec.file) for spec in imported]
    yield Table(rows, indent=0)
    yield from section("Not carried over as it was", _notes(result.notes))
    yield from section("Skipped", _notes(result.skipped))
    yield from section(Span("Could not be read", "bad"), _notes(result.failed, most=None))
    if findings:
        yield from (BLANK, Verbatim(as_text(findings)))
    yield from section("Next", _preview_steps(list(result.specs.values()), specs))


def _notes(notes: "list[ImportNote]", most: int | None = 3) -> Iterator[Block]:
    """Yields each message once, followed by the files that it is about."""
    sources: dict[str, list[str]] = {}
    for note in notes:
        sources.setdefault(note.message, []).append(note.source)
    for message, files in sources.items():
        yield Line(message, indent=2)
        yield Line(Span(short_list(list(dict.fromkeys(files)), most), "faint"), indent=4)


def _preview_steps(drafts: "list[ImportedSpec]", specs: Path | None) -> Iterator[Shell]:
    teams: dict[Any, str] = {draft.keys["blueprint"]: draft.name for draft in drafts if draft.kind == "team"}
    for draft in drafts:
        if draft.kind != "blueprint":
            continue
        words = ["--team", teams[draft.name]] if draft.name in teams else [draft.name]
        if specs:
            words += ["--specs", str(specs)]
        words += ["--task", "Describe the job"]
        for name in draft.keys.get("inputs", ()):
            words += ["--input", f"{name}=VALUE"]
        yield step(f"Preview {draft.name}", *words)
