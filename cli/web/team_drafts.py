"""Checks and saves the team that is being edited in the Setup tab."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ...compiler import sources
from ...compiler.api import open_catalog
from ...compiler.api.cache import cached
from ...compiler.api.planning import plan_for, require_spec
from ...compiler.diagnostics import BrokenSpecs, Diagnostic
from ...compiler.errors import UserError
from ...compiler.globs import IsFolder
from ...compiler.lint.driver import findings
from ...compiler.plan import Json, Plan
from ...compiler.resolve.catalog import Catalog
from ...compiler.schema import spec_format
from ...compiler.yaml.dumper import as_yaml
from ...compiler.yaml.editor import read_values, set_values
from ...runtime.control.preflight import Problem
from ...runtime.control.run_options import RunOptions, resolve_settings
from ...runtime.git.repository import Repository
from ..scaffold.new_files import create
from ..views.preview_data import Preview, build_preview

T = TypeVar("T")


class TeamDraft(Struct, frozen=True, kw_only=True):
    name: str
    preset: str
    """The name of the team that the draft was opened from."""
    seen: str
    """The digest of the preset's text when it was opened."""
    team: Json
    """The whole spec, with the keys that the form does not show."""
    inputs: dict[str, str] = {}

    def input_pairs(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.inputs.items()]


class Review(Struct, frozen=True, kw_only=True):
    text: str
    findings: list[Diagnostic]
    inputs: dict[str, Json] = {}
    """The schema of each of the blueprint's inputs."""
    preview: Preview | None = None
    problem: Problem | None = None


def open_preset(root: Path, name: str) -> TeamDraft:
    spec = require_spec(open_catalog(root), "team", name)
    if spec.errors:
        raise BrokenSpecs(spec.errors)
    text = spec.document.text
    return TeamDraft(name=name, preset=name, seen=_digest(text), team=read_values(text))


def review(repository: Repository, draft: TeamDraft) -> Review:
    root = repository.root
    text = _draft_yaml(root, draft)
    found = _compile_draft(root, draft, list[Diagnostic], partial(findings, chosen={("team", draft.name)}))
    result = Review(text=text, findings=_with_relative_paths(root, found))
    try:
        plan = plan_of(root, draft)
        result = replace(result, inputs=plan.inputs)
        # As in `Control.start`, the form's values override the server's environment variables.
        chosen = RunOptions(
            inputs=draft.input_pairs(), provider=draft.team.get("executor"), workers=draft.team.get("workers")
        )
        settings = resolve_settings(plan, chosen, os.environ)
        preview = build_preview(repository, plan, settings, base=None, command="", with_briefs=False)
    except BrokenSpecs as broken:
        return replace(result, findings=_with_relative_paths(root, [*found, *broken.diagnostics]))
    except UserError as error:
        return replace(result, problem=Problem.of(error))
    return replace(result, preview=preview)


def plan_of(root: Path, draft: TeamDraft) -> Plan:
    return _compile_draft(root, draft, Plan, partial(plan_for, blueprint_name=None, team_name=draft.name))


def save(root: Path, draft: TeamDraft) -> TeamDraft:
    """Writes the draft. It overwrites only the file it was opened from, and only if that is unchanged."""
    path, text = _team_path(root, draft.name), _draft_yaml(root, draft)
    if draft.name == draft.preset and path.exists():
        _overwrite(path.resolve(), draft.seen, text)
    elif create(path, text).state == "kept":
        raise UserError(
            f"{path.relative_to(root)} is there already, and was left as it is.",
            "Save under another name, or pick that team as the preset to edit it.",
        )
    return replace(draft, preset=draft.name, seen=_digest(text))


def _overwrite(path: Path, seen: str, text: str) -> None:
    before = path.read_bytes()
    old = sources.decode(before)
    if old == text:
        return
    if _digest(old) != seen:
        raise UserError(
            f"{path.name} has changed since this page opened it, and was left as it is.",
            "Save under another name, or reload the page to start from the file.",
        )
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        new = Path(folder, path.name)
        new.write_text(text, "utf-8", newline="\r\n" if b"\r\n" in before else "\n")
        shutil.copymode(path, new)
        new.replace(path)


def _draft_yaml(root: Path, draft: TeamDraft) -> str:
    order = spec_format.schema("team")["properties"]
    team = {key: draft.team[key] for key in (*order, *draft.team) if key in draft.team}
    preset = open_catalog(root).find("team", draft.preset)
    text = set_values(preset.document.text if preset else "", team)
    if text is None and draft.name == draft.preset:
        raise UserError(
            f"This change would disturb the anchors or the layout of the team `{draft.name}`.",
            "Make it in an editor, or save under another name.",
        )
    return text or as_yaml(team)


def _team_path(root: Path, name: str) -> Path:
    spec = open_catalog(root).find("team", name)
    if spec and not spec.built_in:
        return Path(spec.document.path)
    if not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise UserError(f"{name!r} cannot name a team.", "Use up to 60 letters, digits, dots, _ and -.")
    return root / "specs/teams" / f"{name}.yaml"


def _compile_draft(
    root: Path, draft: TeamDraft, result_type: type[T], work: Callable[[Catalog, IsFolder], T]
) -> T:
    """Returns what the compiler pass `work` would return if the draft were saved."""
    own = sources.read_spec_directory(root / "specs")
    others = (source for source in own.files["team"] if source.name != draft.name)
    teams = (*others, sources.Source(str(_team_path(root, draft.name)), _draft_yaml(root, draft).encode()))
    directories = (
        replace(own, files=own.files | {"team": teams}),
        sources.read_spec_directory(sources.BUILT_IN),
    )
    return cached(
        root,
        ("draft", draft.name, str(result_type)),
        directories,
        result_type,
        partial(work, Catalog(*directories)),
    )


def _with_relative_paths(root: Path, found: list[Diagnostic]) -> list[Diagnostic]:
    return [replace(finding, file=os.path.relpath(finding.file, root)) for finding in dict.fromkeys(found)]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
