"""How the views word numbers, commands and states."""

import re
from collections.abc import Sequence

from ...compiler.plan import Command
from ...compiler.wording import command_line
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
    return Span(*_MARKS[state])


def marked(state: str, text: str = "") -> Span:
    sign, tone = _MARKS[state]
    return Span(f"{sign} {text or state.replace('_', ' ')}", tone)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def short_list(names: Sequence[str], most: int | None = 6) -> str:
    shown = names[:most]
    return ", ".join(shown) + (f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else "")


def first_line(text: str, most: int = 200) -> str:
    line = text.strip().partition("\n")[0]
    return line[:most] + "…" if len(line) > most else line


def excerpt(text: str, most: int) -> str:
    """The start says what failed, and the end usually says why."""
    unfenced = (line for line in text.strip().split("\n") if not _FENCE.fullmatch(line))
    lines = [line if len(line) <= 400 else line[:400] + "…" for line in unfenced]
    if len(lines) > most:
        head = most // 3
        lines[head : head + 1 - most] = [f"… {count(len(lines) - most + 1, 'more line')}"]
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
    """Of a commit or a tree."""
    return id[:10]


def base_of(repo_info: RepoInfo) -> str:
    start = (
        f"{repo_info.ref} at {short_id(repo_info.head)}"
        if repo_info.head
        else f"{repo_info.ref}, with no commit yet"
    )
    changes = {"uncommitted change": repo_info.uncommitted, "untracked file": repo_info.untracked}
    extra = " and ".join(count(len(paths), noun) for noun, paths in changes.items() if paths)
    return f"{start}, plus {extra}" if extra else start


def cost(usage: Usage) -> str:
    if usage.cost_usd is None:
        return "cost unknown"
    return f"${usage.cost_usd:.4f}" if 0 < usage.cost_usd < 0.01 else f"${usage.cost_usd:,.2f}"


def spending(calls: int, usage: Usage) -> str:
    if not calls:
        return "no agent calls"
    counted = usage.input_tokens or usage.output_tokens
    tokens = [f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"] if counted else []
    return " · ".join([count(calls, "agent call"), *tokens, cost(usage)])
