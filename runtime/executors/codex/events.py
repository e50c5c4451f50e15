"""Reads the events of `codex exec --json`. The turns and tokens come from `rollout.py`."""

import asyncio
import re
from datetime import datetime

import msgspec

from ...context.agent_call import AgentCall, Reply
from ...model.jobs import CUT_OFF, REFUSED, Usage
from ...processes.process import Launch
from ..prices import add_priced_usage
from ..transcript import NEARLY_FULL, Transcript
from .rollout import Rollout

_COMMENTARY_TYPES = ("reasoning", "todo_list", "plan", "error")
_USAGE_LIMIT = re.compile(r"hit your .*limit")
_REFUSAL = re.compile(r"content_filter|flagged|usage polic|invalid prompt", re.IGNORECASE)
_RESET_TIME = re.compile(r"again at (?:(\w{3}) (\d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)")


class _FileChange(msgspec.Struct):
    path: str = ""


class _Part(msgspec.Struct):
    text: str = ""


class _ToolResult(msgspec.Struct):
    """The result or the error of a call to an MCP server."""

    content: tuple[_Part, ...] = ()
    message: str = ""


class _Item(msgspec.Struct):
    id: str = ""
    type: str = ""
    text: str = ""
    message: str = ""
    command: str = ""
    aggregated_output: str = ""
    exit_code: int | None = None
    changes: tuple[_FileChange, ...] = ()
    server: str = ""
    tool: str = ""
    arguments: object = None
    result: _ToolResult | None = None
    error: _ToolResult | None = None


class _Event(msgspec.Struct):
    type: str
    thread_id: str | None = None
    message: str = ""
    item: _Item | None = None
    error: _Item | None = None
    usage: Usage = Usage()


class CodexTranscript(Transcript[_Event]):
    LOGIN = (
        r"status:? 401|Missing environment variable|(log|sign) in again"
        r"|Quota exceeded|out of credits|spend cap"
    )
    RATE_LIMIT = r"status:? 429|rate.limit"
    UNAVAILABLE = (
        rf"{Transcript.UNAVAILABLE}|high demand|at capacity|stream disconnected|Connection failed"
        r"|waiting for network|error sending request|timed out|while reading the server response"
    )
    SESSION_LOST = r"no rollout found|no saved session"
    ANNOUNCES_WAITS = True

    def __init__(self, call: AgentCall, launch: Launch) -> None:
        super().__init__(call, launch, _Event)
        self._rollout = Rollout()
        self._rollout.new_requests(call.session)  # The call's `spent` already has those.
        self._requests = 0
        self._total = Usage()
        self._tool_calls: set[str] = set()

    async def follow(self) -> Reply:
        watcher = asyncio.create_task(self._watch_turns())
        try:
            return await super().follow()
        finally:
            watcher.cancel()

    def on_event(self, event: _Event) -> None:
        self.session = event.thread_id or self.session
        if event.item:
            self._on_item(event.item, event.type == "item.completed")
        elif event.type == "error":
            self.record_error(event.message)
        elif event.type == "turn.failed":
            self._on_failure(event.error.message if event.error else "")
            self.end(finished=False)
        elif event.type == "turn.completed":
            self._total = event.usage
            self.end(finished=True)

    def on_exit(self) -> None:
        self._count_turns()
        if not self._requests and self._total.input_tokens:  # Codex has kept no session file.
            self.usage = self._total

    def _on_failure(self, message: str) -> None:
        self.clear_error()  # An error that it retried is not the one that ended it.
        if _USAGE_LIMIT.search(message):
            self.record_usage_limit(message, reset_time(message))
            return
        self.record_error(message)
        if _REFUSAL.search(message):
            self.decline(REFUSED)
        elif "max_output_tokens" in message:
            self.decline(CUT_OFF)
        elif "context window" in message:
            self.context_is_nearly_full = True

    def _on_item(self, item: _Item, completed: bool) -> None:
        if item.type == "agent_message":
            self.record_message(item.text)
        elif item.type in _COMMENTARY_TYPES:
            if completed:
                self.record_output(item.text or item.message)
        else:
            self._on_tool(item, completed)

    def _on_tool(self, item: _Item, completed: bool) -> None:
        if item.id not in self._tool_calls:
            self._tool_calls.add(item.id)
            paths = [change.path for change in item.changes]
            arguments = {"command": item.command, "paths": paths, "arguments": item.arguments}
            self.record_tool_call(_tool_name(item), {key: value for key, value in arguments.items() if value})
        if completed and item.command:
            self.record_output(f"{item.aggregated_output.rstrip()}\n[exit {item.exit_code}]".lstrip("\n"))
        elif result := item.result or item.error:
            self.record_output(result.message or "\n".join(part.text for part in result.content))

    async def _watch_turns(self) -> None:
        """Polls the session file to enforce the turn limit.

        Codex has no limit of its own, and it emits no event for a call that its sandbox blocks.
        """
        while True:
            await asyncio.sleep(0.05)
            self._count_turns()

    def _count_turns(self) -> None:
        for tokens in self._rollout.new_requests(self.session):
            self._requests += 1
            sent, cached = tokens.input_tokens, tokens.cached_input_tokens
            self.usage = add_priced_usage(self.usage, self._rollout.model, sent, tokens.output_tokens, cached)
            self.context_is_nearly_full = 0 < self._rollout.context_window * NEARLY_FULL < sent
        self.turns = self.call.turns_used + (self._requests or len(self._tool_calls))
        self.report_progress()
        if self.turns > self.call.job.role.max_iterations:
            self.run_out_of_turns()


def reset_time(message: str) -> float | None:
    """Codex gives the reset in local time, to the minute, and leaves out the date if that is today."""
    found = _RESET_TIME.search(message)
    if not found:
        return None
    month, day, year, clock = found.groups()
    date = f"{month} {day} {year}" if month else datetime.now().astimezone().strftime("%b %d %Y")
    minute = datetime.strptime(f"{date} {clock}", "%b %d %Y %I:%M %p").astimezone()
    return minute.timestamp() + 60  # The limit may last to the end of that minute.


def _tool_name(item: _Item) -> str:
    if item.command:
        return "shell"
    return f"{item.server}.{item.tool}" if item.tool else item.type
