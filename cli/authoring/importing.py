"""`orchestrate import`."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec import Struct

from ...compiler import build
from ...compiler.diagnostics import Diagnostic, as_text
from ...compiler.refusal import Refusal
from ..options import existing_specs, formats
from ..terminal.output import show, show_json
from ..views.notices import step
from ..views.page import BLANK, Block, Line, Shell, Span, Table, Verbatim, section
from ..views.words import some
from .new_files import create_spec

if TYPE_CHECKING:
    from ...compiler.importers.harvest import Draft, Harvest, Note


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
    from ...compiler.importers.gather import gather

    root = build.find_root(Path.cwd())
    harvest = gather(paths, build.open_catalog(root, specs))
    if not harvest.drafts:
        raise _nothing_found(harvest, paths)
    imported = [_save(draft, specs or root / "specs") for draft in harvest.drafts.values()]
    files = {os.path.abspath(it.file) for it in imported}  # noqa: PTH100
    findings = [it for it in build.lint(root, specs) if os.path.normpath(it.file) in files]
    if format == "json":
        lost = {"notes": harvest.notes, "skipped": harvest.skipped, "failed": harvest.failed}
        show_json({"specs": imported, **lost, "findings": findings})
    else:
        show(_page(harvest, imported, findings, specs))
    if harvest.failed or any(it.severity == "error" for it in findings):
        raise SystemExit(1)


def _nothing_found(harvest: "Harvest", paths: Sequence[Path]) -> Refusal:
    reasons = "".join(f"\n  {it.source}: {it.message}" for it in (harvest.failed or harvest.skipped)[:10])
    return Refusal(
        f"Nothing in {some([str(path) for path in paths])} can be imported.{reasons}",
        "Give Claude Code subagent files, as in .claude/agents, or a crew's agents.yaml and tasks.yaml.",
    )


def _save(draft: "Draft", specs: Path) -> Imported:
    from ...compiler.yaml_text import as_yaml

    outcome = create_spec(specs, draft.kind, draft.name, as_yaml(draft.keys))
    # A file under the draft's name holds the same spec, if perhaps with other comments or layout.
    state = "written" if outcome.state == "written" else "unchanged"
    return Imported(draft.kind, draft.name, outcome.file, state, draft.source)


def _page(
    harvest: "Harvest", imported: list[Imported], findings: list[Diagnostic], specs: Path | None
) -> Iterator[Block]:
    rows = [(Span(it.state, "good" if it.state == "written" else "faint"), it.file) for it in imported]
    yield Table(rows, indent=0)
    yield from section("Not carried over as it was", _notes(harvest.notes))
    yield from section("Skipped", _notes(harvest.skipped))
    yield from section(Span("Could not be read", "bad"), _notes(harvest.failed, most=None))
    if findings:
        yield from (BLANK, Verbatim(as_text(findings)))
    yield from section("Next", _previews(list(harvest.drafts.values()), specs))


def _notes(notes: "list[Note]", most: int | None = 3) -> Iterator[Block]:
    sources: dict[str, dict[str, None]] = {}
    for note in notes:
        sources.setdefault(note.message, {})[note.source] = None
    for message, files in sources.items():
        yield Line(message, indent=2)
        yield Line(Span(some(list(files), most), "faint"), indent=4)


def _previews(drafts: "list[Draft]", specs: Path | None) -> Iterator[Shell]:
    teams: dict[Any, str] = {it.keys["blueprint"]: it.name for it in drafts if it.kind == "team"}
    for blueprint in (it for it in drafts if it.kind == "blueprint"):
        words = ["--team", teams[blueprint.name]] if blueprint.name in teams else [blueprint.name]
        words += ["--specs", str(specs)] if specs else []
        inputs = [word for name in blueprint.keys.get("inputs", ()) for word in ("--input", f"{name}=VALUE")]
        yield step(f"Preview {blueprint.name}", *words, "--task", "Describe the job", *inputs)
