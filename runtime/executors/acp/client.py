"""Our side of the protocol: logs what the agent reports, counts its turns and answers its requests."""

import asyncio
import json
from typing import Any, cast

from acp import schema
from msgspec.structs import replace

from ...context.agent_call import LONGEST_ANSWER, AgentCall, Reply
from ...model.jobs import OUT_OF_TURNS, Failure
from ...processes.output import Tail
from .permissions import ToolCall, is_allowed, oversteps

_NEARLY_FULL = 0.8
"""The share of the context window beyond which the next job starts a new conversation."""
_ToolCallReport = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate


class Client:
    def __init__(self, call: AgentCall) -> None:
        self.call = call
        self._log = call.context.log
        self.prompted_session: str | None = None
        """Set as the prompt is sent. Any update before that replays an earlier conversation."""
        self.can_continue = False
        self.stop_reason: asyncio.Future[Failure] = asyncio.get_running_loop().create_future()
        """Set when the agent must be stopped in mid-turn."""
        self.used_a_tool = False
        self.last_chunk = ""
        self._message = Tail(LONGEST_ANSWER)
        self._usage = call.spent
        self._is_nearly_full = False
        self._turns = 0
        self._is_between_turns = True
        self._open_calls: dict[str, ToolCall] = {}

    @property
    def progress(self) -> Reply:
        # Until the model has answered, the agent may not have saved the brief.
        is_saved = self.can_continue and self._turns > 0
        return Reply(
            session=self.prompted_session if is_saved else self.call.session,
            usage=self._usage,
            turns=self.call.turns_used + self._turns,
            context_is_nearly_full=self._is_nearly_full,
        )

    def stop(self, reason: Failure) -> None:
        if not self.stop_reason.done():
            self.stop_reason.set_result(reason)

    def finish_message(self) -> str:
        """Logs and returns the latest message. It is logged whole, so that a secret in it can be masked."""
        text = self._message.text
        self._message = Tail(LONGEST_ANSWER)
        if text.strip():
            self._log.write(f"{text.rstrip()}\n")
        return text

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        if not self.prompted_session:
            return
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if text:
                self._note_answer()
                self._message.write(text)
                self.last_chunk = text
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._on_tool_call(update)
            case schema.UsageUpdate():
                self._is_nearly_full = 0 < update.size * _NEARLY_FULL < update.used
                if update.cost and update.cost.currency == "USD" and update.cost.amount > 0:
                    self._usage = replace(self._usage, cost_usd=update.cost.amount)  # It is the session's.
            case _:
                pass

    async def request_permission(
        self, options: list[schema.PermissionOption], tool_call: schema.ToolCallUpdate, **_: Any
    ) -> schema.RequestPermissionResponse:
        known = self._record(tool_call)
        self._log_once(known)
        if self.stop_reason.done():
            wanted = ()
        elif is_allowed(known, self.call):
            wanted = ("allow_once",)  # An agent saves an `always` answer in the user's settings.
        else:
            wanted = ("reject_once",)
            self._log.write("Refused: this is not among the role's tools.\n")
            # Not every agent reports the end of a refused call.
            self._close(tool_call.tool_call_id)
        for option in options:
            if option.kind in wanted:
                selected = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=selected)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    def _on_tool_call(self, report: schema.ToolCallStart | schema.ToolCallProgress) -> None:
        if isinstance(report, schema.ToolCallProgress) and report.tool_call_id not in self._open_calls:
            return
        known = self._record(report)
        has_ended = report.status in ("completed", "failed")
        if has_ended or (report.status == "in_progress" and report.raw_input):
            self._log_once(known)
        if not has_ended:
            return
        for item in report.content or ():
            match item:
                case schema.ContentToolCallContent(content=schema.TextContentBlock(text=text)):
                    self._log.write(f"{text.rstrip()}\n")
                case _:
                    pass
        if report.status == "completed" and oversteps(known, self.call):
            detail = f"It went beyond the role's tools without permission: {known.summary[:200]}"
            self.stop(Failure("executor", detail))
        self._close(report.tool_call_id)

    def _record(self, report: _ToolCallReport) -> ToolCall:
        if report.tool_call_id not in self._open_calls:
            self._note_answer()
            self.finish_message()
            self.last_chunk = ""
            self.used_a_tool = True
        known = self._open_calls.setdefault(report.tool_call_id, ToolCall())
        known.kind = report.kind or known.kind
        known.labels.update(label for label in (report.name, report.title) if label)
        if report.raw_input or not known.summary:
            known.summary = _summary(report)
        return known

    def _log_once(self, known: ToolCall) -> None:
        if not known.is_logged:
            known.is_logged = True
            self._log.write(f"{known.summary}\n")

    def _note_answer(self) -> None:
        """The protocol has no event for a model's answer, so one starts with the output after a tool call."""
        if self._is_between_turns:
            self._is_between_turns = False
            self._turns += 1
            self.finish_message()
            self.call.on_progress(self.progress)

    def _close(self, tool_call_id: str) -> None:
        del self._open_calls[tool_call_id]
        if self._open_calls:
            return
        self._is_between_turns = True
        if self._turns >= self.call.turns_left:
            self.stop(out_of_turns(self.call))


def out_of_turns(call: AgentCall) -> Failure:
    detail = f"It did not finish within the role's max_iterations ({call.job.role.max_iterations})."
    return Failure("executor", detail, code=OUT_OF_TURNS)


def _summary(report: _ToolCallReport) -> str:
    match cast("object", report.raw_input):
        case {"command": str(command)} if report.kind == "execute":
            return f"$ {command}"
        case _ if report.raw_input:
            return f"{report.title or report.name or report.kind}: {json.dumps(report.raw_input)}"
        case _:
            return report.title or report.name or "a tool call"
