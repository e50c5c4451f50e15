"""Rules about who may change which paths."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from ... import globs, templates
from ...diagnostics import Diagnostic
from ...errors import EvaluationError
from ...plan import EVERYTHING
from ...resolve.catalog import Catalog
from ...resolve.flow import Flow, FlowStage
from ...resolve.spec import Spec, SpecValue
from ...values import children

Globs = tuple[str, ...]

_PATH_LISTS = ("owns", "artifacts", "protect", "must_fail_before")
_FOREIGN_SYNTAX = re.compile(r"^!|\\(?=[\w*])|, |\*\*\.")
_ADVICE = {
    "!": "`!` excludes nothing, and is part of the name; list only what is meant",
    "\\": "a backslash is part of the name; separate folders with `/`",
    ",": "this is one path with a comma in its name; make each path an item of the list",
    "*": "`**` spans folders only as a whole segment; write `**/*.` for files at any depth",
}
"""Advice on pattern syntax that other tools have and we do not, by the first character of the match."""
_TEMPLATE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}")


def bad_paths(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    workspace = spec["workspace"]
    lists: list[SpecValue] = []
    for _form, part in spec.parts:
        lists += part.entries_for(_PATH_LISTS)
    lists += workspace.entries_for(("copy", "ignore"))
    for entry in chain.from_iterable(lists):
        pattern = entry.value
        problem = globs.problem(pattern)
        # A problem that goes away with the template's tags is in those tags, and not in the path.
        if problem and globs.problem(_TEMPLATE.sub("x", pattern)):
            yield entry.error("bad-path", problem)
        elif "{" not in pattern and (foreign := _FOREIGN_SYNTAX.search(pattern)):
            yield entry.warning("literal-path", _ADVICE[foreign[0][:1]])
    for entry in workspace["derived"]:
        if problem := globs.problem(entry.key):
            yield entry.error("bad-path", problem, on_key=True)


def beyond_role(flow: Flow) -> Iterator[Diagnostic]:
    for step in flow.steps.values():
        role, owns = step.role, step.stage["owns"]
        if role and role.access == "read" and owns.value:
            message = f"the role `{role.name}` only reads; remove `owns`, or give the role `access: write`"
            yield owns.error("beyond-role", message, on_key=True)
        elif role and role.owns != EVERYTHING and all(map(_is_fixed_path, role.owns)):
            allowed = globs.expand(role.owns, flow.is_folder)
            for entry in owns:
                if path := _path_outside(globs_of(flow, rendered(step, entry.value)), allowed):
                    limit = f"which the role `{role.name}` may not change; it owns [{', '.join(role.owns)}]"
                    yield entry.error("beyond-role", f"this covers {path}, {limit}")


def _is_fixed_path(pattern: str) -> bool:
    return not templates.is_template(pattern) and not globs.problem(pattern)


def _path_outside(wanted: Globs, allowed: Globs) -> str | None:
    for glob in wanted:
        for path in _sample_paths(glob):
            if not globs.matches(allowed, path):
                return path
    return None


def _sample_paths(glob: str) -> Iterator[str]:
    """Yields paths that match the glob and are so generic that only a wider glob matches them all."""
    depths = (1, 2, 8) if glob.endswith("**") else (1, 0, 8)
    for depth in depths:
        segments: list[str] = []
        for segment in glob.split("/"):
            if segment == "**":
                segments += ["x"] * depth
            else:
                segments.append(segment.replace("*", "x"))
        yield "/".join(segments)


def globs_of(flow: Flow, patterns: list[str] | Globs) -> Globs:
    """Expands the valid patterns. `bad_paths` reports the others."""
    return globs.expand((pattern for pattern in patterns if not globs.problem(pattern)), flow.is_folder)


def rendered(step: FlowStage, *patterns: str) -> list[str]:
    """Renders the patterns for each of a stage's tasks. One that reads a value of the run is left out."""
    found = [pattern for pattern in patterns if not templates.is_template(pattern)]
    for pattern in filter(templates.is_template, patterns):
        if "{%" in pattern or "default" in pattern:
            continue  # These render without the value, to a path that the run may not use.
        known: dict[str, Any] = {"inputs": step.frame.fixed_inputs}
        per_item = [known | {"item": item} for _, item in children(step.stage["for_each"].value)]
        for values in per_item or [known]:
            with suppress(EvaluationError):
                found.append(templates.render(pattern, values.__getitem__))
    return found
