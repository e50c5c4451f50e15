"""Formats lint findings as text, JSON, GitHub annotations or SARIF."""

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


def text(findings: Sequence[Diagnostic]) -> str:
    if not findings:
        return "No problems found."
    totals: list[str] = []
    for severity, number in sorted(Counter(finding.severity for finding in findings).items()):
        totals.append(f"{number} {severity}s" if number > 1 else f"{number} {severity}")
    body = as_text(findings, lambda piece, part: click.style(piece, **_STYLES[part]))
    return f"{body}\n\n{' and '.join(totals)}."


def as_json(findings: Sequence[Diagnostic]) -> str:
    rows = [
        {
            "file": finding.relative_file,
            "line": finding.line,
            "column": finding.column,
            "length": finding.length,
            "rule": finding.rule,
            "severity": finding.severity,
            "message": finding.message,
        }
        for finding in findings
    ]
    return json.dumps(rows, indent=2)


def github(findings: Sequence[Diagnostic]) -> str:
    """Returns workflow commands, which GitHub Actions shows as annotations."""
    commands: list[str] = []
    for finding in findings:
        file = _escape_property(_repository_path(finding))
        last_column = finding.column + finding.length - 1
        location = f"file={file},line={finding.line},col={finding.column},endColumn={last_column}"
        message = _escape_data(finding.message)
        commands.append(f"::{finding.severity} {location},title={finding.rule}::{message}")
    return "\n".join(commands)


def _escape_data(value: str) -> str:
    return printable(value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _escape_property(value: str) -> str:
    return _escape_data(value).replace(":", "%3A").replace(",", "%2C")


def sarif(findings: Sequence[Diagnostic]) -> str:
    rule_ids = sorted({finding.rule for finding in findings})
    rules = [{"id": rule} for rule in rule_ids]
    run = {
        "tool": {"driver": {"name": "teamwright", "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(finding) for finding in findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _sarif_result(finding: Diagnostic) -> dict[str, Any]:
    from urllib.parse import quote

    region = {
        "startLine": finding.line,
        "startColumn": finding.column,
        "endColumn": finding.column + finding.length,
    }
    location = {
        "artifactLocation": {"uri": quote(_repository_path(finding), errors="surrogateescape")},
        "region": region,
    }
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": finding.message},
        "locations": [{"physicalLocation": location}],
    }


def _repository_path(finding: Diagnostic) -> str:
    """GitHub and code scanners find a file by its path from the repository's root, not from the cwd."""
    root, file = find_root(Path.cwd()), Path(finding.file)
    return file.relative_to(root).as_posix() if file.is_relative_to(root) else finding.relative_file


FORMATS: dict[str, Callable[[Sequence[Diagnostic]], str]] = {
    "text": text,
    "json": as_json,
    "github": github,
    "sarif": sarif,
}
