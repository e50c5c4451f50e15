"""Evidence and handoffs as bounded text, for briefs and failures."""

import json
from collections.abc import Iterable
from typing import Any, cast

from ...compiler.plan import Json
from ...compiler.wording import at_most
from ..model.jobs import MOST_LISTED, FailureItem, failure_items


def clipped(text: str, most: int) -> str:
    """Keeps both ends: the start says what it is, and the end how it went."""
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]} [... {len(text) - 2 * half} characters left out ...] {text[len(text) - half :]}"


def listing(lines: Iterable[str], most: int = MOST_LISTED) -> str:
    return "\n".join("- " + line.replace("\n", "\n  ") for line in at_most(most, list(lines)))


def value_text(value: Any) -> str:
    match value:
        case str():
            return value
        case [str(), *_]:
            return "\n" + listing(map(value_text, value), most=len(value))
        case _:
            return json.dumps(value, ensure_ascii=False)


def handoff_text(handoff: Json) -> str:
    fields = {
        key: value for key, value in handoff.items() if key != "summary" and value not in ("", [], None)
    }
    lines = (f"{key}: {value_text(value)}".replace(": \n", ":\n", 1) for key, value in fields.items())
    return "\n".join([handoff.get("summary", ""), *lines]).strip()


def verdict_text(verdict: Json) -> str:
    """A pass comes with its notes; a refusal with its evidence, and what the critic's own handoff adds."""
    word, findings = verdict.get("verdict"), verdict.get("findings")
    listed = listing(map(value_text, _as_list(findings))) if findings else ""
    told = ("status", "summary", "verdict", "findings", "notes")
    evidence = {key: value for key, value in verdict.items() if key not in told}
    further = {"notes": verdict.get("notes")} if word == "pass" else evidence
    parts = (f"The verdict is `{word}`. {verdict['summary']}", listed, handoff_text(further))
    return "\n".join(filter(None, parts)).strip()


def verdict_items(verdict: Json) -> tuple[FailureItem, ...]:
    """The findings, or the summary if there are none. Their kind is the verdict: `fail` or `replan`."""
    findings = _as_list(verdict.get("findings") or verdict["summary"])
    return failure_items(map(value_text, findings), str(verdict.get("verdict")))


def _as_list(value: Any) -> list[Any]:
    return cast(list[Any], value) if isinstance(value, list) else [value]


def section(title: str, *paragraphs: str) -> str:
    """Empty where there is nothing to say."""
    body = "\n\n".join(filter(None, (paragraph.strip() for paragraph in paragraphs)))
    return f"## {title}\n\n{body}" if body else ""
