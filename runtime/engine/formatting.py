"""Writes evidence and handoffs as text of a bounded size, for briefs and failures."""

import json
from collections.abc import Iterable
from typing import Any, cast

from ...compiler.plan import Json
from ...compiler.text.wording import at_most
from ..model.jobs import MOST_LISTED, FailureItem, failure_items

_STANDARD_VERDICT_FIELDS = ("status", "summary", "verdict", "findings", "notes")


def clipped(text: str, most: int) -> str:
    """Cuts out the middle, because the start says what the text is and the end says how it went."""
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]} [... {len(text) - 2 * half} characters left out ...] {text[len(text) - half :]}"


def listing(lines: Iterable[str], most: int = MOST_LISTED) -> str:
    return "\n".join("- " + line.replace("\n", "\n  ") for line in at_most(most, list(lines)))


def paragraphs(*texts: str) -> str:
    """Joins the texts that are not empty."""
    return "\n\n".join(text for text in texts if text)


def section(title: str, *texts: str) -> str:
    """Returns a Markdown section, or nothing if all its texts are empty."""
    body = paragraphs(*map(str.strip, texts))
    return f"## {title}\n\n{body}" if body else ""


def value_text(value: Any) -> str:
    match value:
        case str():
            return value
        case [str(), *_]:
            return "\n" + listing(map(value_text, value), most=len(value))
        case _:
            return json.dumps(value, ensure_ascii=False)


def handoff_text(handoff: Json) -> str:
    lines = [handoff.get("summary", "")]
    for key, value in handoff.items():
        if key != "summary" and value not in ("", [], None):
            # A list starts on its own line, and leaves no space after the colon.
            lines.append(f"{key}: {value_text(value)}".replace(": \n", ":\n", 1))
    return "\n".join(lines).strip()


def verdict_text(verdict: Json) -> str:
    """A pass is shown with its notes, and any other verdict with the extra fields of the critic's handoff."""
    word = verdict.get("verdict")
    parts = [f"The verdict is `{word}`. {verdict['summary']}"]
    if findings := verdict.get("findings"):
        parts.append(listing(map(value_text, _as_list(findings))))
    if word == "pass":
        extra = {"notes": verdict.get("notes")}
    else:
        extra = {key: value for key, value in verdict.items() if key not in _STANDARD_VERDICT_FIELDS}
    parts.append(handoff_text(extra))
    return "\n".join(parts).strip()


def verdict_items(verdict: Json) -> tuple[FailureItem, ...]:
    """Returns the findings, or the summary if there are none. Their kind is `fail` or `replan`."""
    findings = _as_list(verdict.get("findings") or verdict["summary"])
    return failure_items(map(value_text, findings), str(verdict.get("verdict")))


def _as_list(value: Any) -> list[Any]:
    return cast(list[Any], value) if isinstance(value, list) else [value]
