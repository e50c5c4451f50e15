"""The calls to an adapter that one job makes: its prompt, a last request at a limit, and reminders."""

from msgspec.structs import replace

from .. import executors
from ..context.agent_call import AgentCall, Reply
from ..executors.handoff import read_handoff
from ..model.jobs import OUT_OF_TIME, OUT_OF_TURNS, REFUSED, SESSION_LOST, Failure, Usage, Worked
from ..processes import clock
from ..processes.masking import mask
from .conversations import Conversation

REMINDERS = 2
"""How many times an agent is asked again for a valid handoff, if its conversation can be resumed."""
LAST_ANSWER_SECONDS = 300
_REMINDER = (
    "Your handoff could not be used.\n\n{detail}\n\n"
    "Your work so far is kept, so do not redo it. Answer with one JSON object that fits the handoff's schema."
)
_LAST_REQUEST = (
    "You have {what} left. Do no more work, and give your answer now, as one JSON object that fits the "
    "handoff's schema. If the work is not finished, answer `blocked` and say in `summary` what remains."
)
_LIMITS = {OUT_OF_TURNS: "no turns", OUT_OF_TIME: "no time"}
_EARLIER_WORK = (
    "## Earlier work\n\nAn agent began this task and was interrupted. Its work is in your checkout. "
    "Look at what is there, and go on from it.\n\n"
)
_CANNOT_REPEAT = Failure(
    "executor",
    "The provider stopped serving after the agent had begun to act, and its conversation cannot go on.",
    code=SESSION_LOST,
)


class Dialogue:
    def __init__(self, call: AgentCall, conversation: Conversation) -> None:
        """The call's prompt is the full brief, which is sent only if the conversation cannot go on."""
        self._call = replace(call, on_progress=self._save_progress)
        self._job = call.job
        self._conversation = conversation
        self._session: str | None = None
        self._turns = 0
        self._unanswered = ""
        self._has_room = True
        self._has_acted = call.job.must_continue
        self._total = Usage()
        """What the whole conversation has used."""
        self._earlier = Usage()
        """The part of that which earlier jobs used."""

    async def run(self) -> Worked:
        deadline = clock.now() + self._call.timeout
        worked = await self._continue() or await self._begin()
        if worked.failure and worked.failure.code in _LIMITS and self._session:
            worked = await self._ask_at_limit(worked.failure)
        else:
            worked = await self._remind(worked, deadline)
        return self._finish(worked)

    async def _continue(self) -> Worked | None:
        """Tells the conversation its news. Returns None if there is none that can go on."""
        state, follows = self._conversation.state, self._job.follows
        if not (state and follows):
            return None
        self._session = state.session
        self._total = self._earlier = state.usage
        if follows.is_same_attempt:
            self._turns = state.turns
        prompt = mask(follows.news)
        if state.unanswered:
            prompt = state.unanswered if prompt in state.unanswered else f"{state.unanswered}\n\n{prompt}"
        limit = self._job.role.max_iterations
        if self._turns >= limit:
            self._unanswered = prompt
            detail = f"It did not finish within the role's max_iterations ({limit})."
            return Worked(failure=Failure("executor", detail, code=OUT_OF_TURNS))
        worked = await self._ask(prompt, self._call.timeout)
        # A CLI that fails before the model answers has most likely lost the session, whatever it says.
        if worked.failure and (self._unanswered or worked.failure.code == SESSION_LOST):
            self._call.context.log.write(f"--- the conversation cannot go on ---\n{worked.failure.detail}\n")
            return None
        return worked

    async def _begin(self) -> Worked:
        self._session, self._turns, self._has_room = None, 0, True
        self._total = self._earlier = Usage()
        self._conversation.start_anew()
        if self._job.must_continue:
            return Worked(failure=_CANNOT_REPEAT)
        prompt = self._call.prompt
        if self._conversation.has_restored_files:
            # The engine has not seen these files, so its brief does not mention them.
            prompt = prompt.replace(self._job.closing, _EARLIER_WORK + self._job.closing)
        worked = await self._ask(prompt, self._call.timeout)
        if self._unanswered:
            self._session = None  # The brief may not be in it.
        return worked

    async def _ask_at_limit(self, limit: Failure) -> Worked:
        """Gives the agent one more turn. Unfinished work fails by the limit, so that it gets a retry."""
        self._turns = self._job.role.max_iterations - 1
        request = _LAST_REQUEST.format(what=_LIMITS[limit.code])
        if self._unanswered:
            request = f"{self._unanswered}\n\n{request}"
        output_before = self._total.output_tokens
        worked = await self._ask(request, min(self._call.timeout, LAST_ANSWER_SECONDS))
        # If an outage could give back a turn that the model has used, the attempt might never end.
        has_used_the_turn = self._total.output_tokens > output_before
        if worked.failure or (worked.outage and has_used_the_turn):
            self._unanswered = ""  # The request does not hold for the next attempt.
            return Worked(failure=limit)
        if worked.handoff and worked.handoff.get("status") == "blocked":
            detail = f"{limit.detail}\n\nIt says: {worked.handoff.get('summary', '')}"
            return Worked(failure=replace(limit, detail=detail))
        return worked

    async def _remind(self, worked: Worked, deadline: float) -> Worked:
        """Asks again, within the job's limits, while the handoff is invalid."""
        for _ in range(REMINDERS):
            if worked.failure is None or worked.failure.category != "handoff":
                break
            if not self._session or self._turns >= self._job.role.max_iterations:
                break
            worked = await self._ask(_REMINDER.format(detail=worked.failure.detail), deadline - clock.now())
        return worked

    async def _ask(self, prompt: str, timeout: float) -> Worked:
        call = replace(
            self._call,
            prompt=prompt,
            timeout=timeout,
            session=self._session,
            spent=self._total,
            turns_used=self._turns,
        )
        self._unanswered = prompt
        self._save(is_at_work=True)
        call.context.log.write(f"--- prompt ---\n{prompt.rstrip()}\n--- {self._job.executor.name} ---\n")
        reply = await executors.adapter(self._job.executor.kind).call(call)
        self._note(reply)
        if reply.outage:
            self._has_acted |= reply.outage.acted
            return Worked(outage=replace(reply.outage, detail=mask(reply.outage.detail)))
        self._has_acted = True
        if not reply.failure:
            self._unanswered = ""
        result = reply.failure or read_handoff(reply.text, self._job.schema)
        if isinstance(result, Failure):
            return Worked(failure=replace(result, detail=mask(result.detail)))
        return Worked(handoff=result)

    def _note(self, reply: Reply) -> None:
        """A call that fails early may leave out what is known of the conversation, so that is kept."""
        self._session = reply.session or self._session
        self._has_room = not reply.context_is_nearly_full
        if reply.turns > self._turns:
            self._turns, self._unanswered = reply.turns, ""
        if reply.usage != Usage() and reply.usage.input_tokens >= self._total.input_tokens:
            self._total = reply.usage

    def _save_progress(self, reply: Reply) -> None:
        self._note(reply)
        if not self._unanswered:
            self._save(is_at_work=True)

    def _save(self, *, is_at_work: bool) -> None:
        if self._session:
            self._conversation.save(
                self._call.context.folder,
                self._session,
                self._total,
                self._turns,
                unanswered=self._unanswered,
                is_at_work=is_at_work,
            )

    def _finish(self, worked: Worked) -> Worked:
        # What made a model refuse stays in its conversation, and would make it refuse again.
        was_refused = worked.failure and worked.failure.code == REFUSED
        can_go_on = bool(self._session and self._has_room and not was_refused)
        if can_go_on:
            self._save(is_at_work=False)
        else:
            self._conversation.forget()
        if worked.outage:
            worked = replace(
                worked, outage=replace(worked.outage, acted=self._has_acted, resumable=can_go_on)
            )
        return replace(worked, usage=_difference(self._total, self._earlier))


def _difference(total: Usage, earlier: Usage) -> Usage:
    cost = total.cost_usd
    if cost is not None:
        cost = max(cost - (earlier.cost_usd or 0), 0)
    return Usage(
        input_tokens=total.input_tokens - earlier.input_tokens,
        cached_input_tokens=max(total.cached_input_tokens - earlier.cached_input_tokens, 0),
        output_tokens=max(total.output_tokens - earlier.output_tokens, 0),
        cost_usd=cost,
        cost_is_estimate=total.cost_is_estimate,
    )
