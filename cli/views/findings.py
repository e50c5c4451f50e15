"""Lint findings in the forms that people, scripts, GitHub and code scanners read."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from ...compiler.api import find_root
from ...compiler.diagnostics import Diagnostic, as_text, printable

_STYLES: dict[str, dict[str, Any]] = {
    "place": {"bold": True},
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "margin": {"dim": True},
}


def text(found: Sequence[Diagnostic]) -> str:
    if not found:
        return "No problems found."
    counts = sorted(Counter(each.severity for each in found).items())
    total = " and ".join(f"{count} {severity}{'s' * (count > 1)}" for severity, count in counts)
    return f"{as_text(found, lambda piece, part: click.style(piece, **_STYLES[part]))}\n\n{total}."


def as_json(found: Sequence[Diagnostic]) -> str:
    fields = ("line", "column", "length", "rule", "severity", "message")
    rows = [{"file": each.relative_file} | {name: getattr(each, name) for name in fields} for each in found]
    return json.dumps(rows, indent=2)


def github(found: Sequence[Diagnostic]) -> str:
    """Workflow commands, which GitHub Actions shows as annotations."""
    return "\n".join(
        f"::{each.severity} file={_property(_from_root(each))},line={each.line},col={each.column},"
        f"endColumn={each.column + each.length - 1},title={each.rule}::{_data(each.message)}"
        for each in found
    )


def _data(value: str) -> str:
    return printable(value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(value: str) -> str:
    return _data(value).replace(":", "%3A").replace(",", "%2C")


def sarif(found: Sequence[Diagnostic]) -> str:
    rules = [{"id": rule} for rule in sorted({each.rule for each in found})]
    run = {
        "tool": {"driver": {"name": "teamwright", "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(each) for each in found],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _result(found: Diagnostic) -> dict[str, Any]:
    from urllib.parse import quote

    region = {"startLine": found.line, "startColumn": found.column, "endColumn": found.column + found.length}
    place = {
        "artifactLocation": {"uri": quote(_from_root(found), errors="surrogateescape")},
        "region": region,
    }
    return {
        "ruleId": found.rule,
        "level": found.severity,
        "message": {"text": found.message},
        "locations": [{"physicalLocation": place}],
    }


def _from_root(found: Diagnostic) -> str:
    """Both services match a finding to a file by its path in the repository, wherever the step runs."""
    root, file = find_root(Path.cwd()), Path(found.file)
    return file.relative_to(root).as_posix() if file.is_relative_to(root) else found.relative_file


FORMATS: dict[str, Callable[[Sequence[Diagnostic]], str]] = {
    "text": text,
    "json": as_json,
    "github": github,
    "sarif": sarif,
}
