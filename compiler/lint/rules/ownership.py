"""Rules about who may change which paths."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ... import globs, templates
from ...diagnostics import Diagnostic
from ...errors import EvaluationError
from ...plan import EVERYTHING
from ...resolve.catalog import Catalog
from ...resolve.flow import Flow, FlowStage
from ...resolve.spec import Spec
from ...values import children

Globs = tuple[str, ...]

_PATH_LISTS = ("owns", "artifacts", "protect", "must_fail_before")
_HABIT = re.compile(r"^!|\\(?=[\w*])|, |\*\*\.")
_ADVICE = {
    "!": "`!` excludes nothing, and is part of the name; list only what is meant",
    "\\": "a backslash is part of the name; separate folders with `/`",
    ",": "this is one path with a comma in its name; make each path an item of the list",
    "*": "`**` spans folders only as a whole segment; write `**/*.` for files at any depth",
}
"""For what other tools read into a pattern, by its first character."""
_TEMPLATE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}")


def bad_paths(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    workspace = spec["workspace"]
    lists = [it for _, part in spec.parts for it in part.entries_for(_PATH_LISTS)]
    lists += workspace.entries_for(("copy", "ignore"))
    for entry in (each for listed in lists for each in listed):
        if why := globs.problem(_TEMPLATE.sub("x", entry.value)) and globs.problem(entry.value):
            yield entry.error("bad-path", why)
        elif habit := _HABIT.search(entry.value if "{" not in entry.value else ""):
            yield entry.warning("literal-path", _ADVICE[habit[0][:1]])
    for entry in workspace["derived"]:
        if why := globs.problem(entry.key):
            yield entry.error("bad-path", why, on_key=True)


def beyond_role(flow: Flow) -> Iterator[Diagnostic]:
    for step in flow.steps.values():
        role, owns = step.role, step.stage["owns"]
        if role and role.access == "read" and owns.value:
            message = f"the role `{role.name}` only reads; remove `owns`, or give the role `access: write`"
            yield owns.error("beyond-role", message, on_key=True)
        elif role and role.owns != EVERYTHING and all(map(_is_fixed_path, role.owns)):
            allowed = globs.expand(role.owns, flow.is_folder)
            for entry in owns:
                samples = (
                    path for glob in globs_of(flow, rendered(step, entry.value)) for path in _samples(glob)
                )
                if path := next((path for path in samples if not globs.matches(allowed, path)), None):
                    limit = f"which the role `{role.name}` may not change; it owns [{', '.join(role.owns)}]"
                    yield entry.error("beyond-role", f"this covers {path}, {limit}")


def _is_fixed_path(pattern: str) -> bool:
    return not templates.is_template(pattern) and not globs.problem(pattern)


def _samples(glob: str) -> Iterator[str]:
    """Paths that fit the glob and say no more than it does: only a limit that covers it admits them all."""
    for depth in (1, 2, 8) if glob.endswith("**") else (1, 0, 8):
        segments = (name for part in glob.split("/") for name in (["x"] * depth if part == "**" else [part]))
        yield "/".join(segments).replace("*", "x")


def globs_of(flow: Flow, patterns: list[str] | Globs) -> Globs:
    return globs.expand((pattern for pattern in patterns if not globs.problem(pattern)), flow.is_folder)


def rendered(step: FlowStage, *patterns: str) -> list[str]:
    """The patterns for each task, as far as the specs alone give the values that they read."""
    found = [pattern for pattern in patterns if not templates.is_template(pattern)]
    for pattern in filter(templates.is_template, patterns):
        known: dict[str, Any] = {"inputs": step.frame.fixed_inputs}
        tasks = [known | {"item": item} for _, item in children(step.stage["for_each"].value)] or [known]
        for values in tasks if "{%" not in pattern and "default" not in pattern else ():
            with suppress(EvaluationError):
                found.append(templates.render(pattern, values.__getitem__))
    return found
