"""Formats numbers, lists, commands and states, so that all views word them alike."""

import re
from collections.abc import Sequence

from ...compiler.plan import Command
from ...compiler.text.wording import command_line
from ...runtime.model.base import RepoInfo
from ...runtime.model.jobs import Usage
from .page import Span, Tone

_FENCE = re.compile(r"`{3,}\w*")
_MARKS: dict[str, tuple[str, Tone]] = {
    "passed": ("✓", "good"),
    "done": ("✓", "good"),
    "failed": ("✗", "bad"),
    "stuck": ("✗", "bad"),
    "running": ("●", "code"),
    "in_progress": ("●", "code"),
    "waiting": ("?", "warning"),
    "proposed": ("?", "warning"),
    "paused": ("‖", "warning"),
    "interrupted": ("!", "warning"),
    "still red": ("!", "warning"),
    "not run": ("○", "warning"),
    "pending": ("○", "faint"),
    "skipped": ("-", "faint"),
    "cancelled": ("-", "faint"),
    "superseded": ("-", "faint"),
}


def mark(state: str) -> Span:
    """Returns the coloured sign of a state, such as a green tick."""
    return Span(*_MARKS[state])


def marked(state: str, text: str = "") -> Span:
    """Returns the sign of a state, followed by `text` or else by the state's name."""
    sign, tone = _MARKS[state]
    return Span(f"{sign} {text or state.replace('_', ' ')}", tone)


def file_row(state: str, file: str) -> tuple[Span, str]:
    """Returns the table row for a file that a command wrote or left alone."""
    return Span(state, "good" if state == "written" else "faint"), file


def count(number: int, noun: str, plural: str = "") -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def short_list(names: Sequence[str], most: int | None = 6) -> str:
    shown = names[:most]
    text = ", ".join(shown)
    if len(names) > len(shown):
        text += f" and {len(names) - len(shown):,} more"
    return text


def first_line(text: str, most: int = 200) -> str:
    return _truncate(text.strip().partition("\n")[0], most)


def _truncate(line: str, most: int) -> str:
    return line[:most] + "…" if len(line) > most else line


def excerpt(text: str, most: int) -> str:
    """Cuts the middle out of a long output: its start says what failed, and its end usually says why."""
    lines = [_truncate(line, 400) for line in text.strip().split("\n") if not _FENCE.fullmatch(line)]
    if len(lines) > most:
        head = most // 3
        omitted = len(lines) - most + 1
        lines[head : head + omitted] = [f"… {count(omitted, 'more line')}"]
    return "\n".join(lines)


def duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    if minutes:
        return f"{minutes}m {rest:02}s"
    return f"{seconds:.1f}s" if seconds < 10 else f"{rest}s"


def shell(command: Command) -> str:
    return command_line(command).strip()


def short_id(id: str) -> str:
    """Abbreviates the id of a commit or a tree."""
    return id[:10]


def base_of(repo_info: RepoInfo) -> str:
    """Describes what a run starts from, such as `main at 1a2b3c4d5e, plus 2 untracked files`."""
    if repo_info.head:
        start = f"{repo_info.ref} at {short_id(repo_info.head)}"
    else:
        start = f"{repo_info.ref}, with no commit yet"
    extras: list[str] = []
    if repo_info.uncommitted:
        extras.append(count(len(repo_info.uncommitted), "uncommitted change"))
    if repo_info.untracked:
        extras.append(count(len(repo_info.untracked), "untracked file"))
    return f"{start}, plus {' and '.join(extras)}" if extras else start


def cost(usage: Usage) -> str:
    if usage.cost_usd is None:
        return "cost unknown"
    dollars = f"${usage.cost_usd:.4f}" if 0 < usage.cost_usd < 0.01 else f"${usage.cost_usd:,.2f}"
    return f"{dollars} (estimated)" if usage.cost_is_estimate else dollars


def spending(calls: int, usage: Usage) -> str:
    if not calls:
        return "no agent calls"
    parts = [count(calls, "agent call")]
    if usage.input_tokens or usage.output_tokens:
        sent = f"{usage.input_tokens:,} tokens in"
        if cached := usage.cached_input_tokens:
            sent += f" ({cached:,} cached, {usage.input_tokens - cached:,} uncached)"
        parts.append(f"{sent}, {usage.output_tokens:,} out")
    parts.append(cost(usage))
    return " · ".join(parts)
