"""One request to a model: its retries, what its errors mean, and what it costs."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ....compiler.plan import Json
from ...context.agent_call import AgentCall
from ...model.jobs import Failure, Outage, Usage
from ...processes import clock
from ...processes.masking import mask, masked
from ...tools.litellm_library import endpoint, load_litellm
from ...tools.toolbox import Toolbox
from .requirements import listed_prices, own_prices
from .trimming import fit, tokens_in

_PAUSES = (1, 3, 9)
"""Seconds before each further try."""
_LONGEST_PAUSE = 60
_NO_KEY_OR_CREDIT = re.compile(
    r"Missing (credentials|\w+ API key)|insufficient_quota|current quota.*platform\.openai\.com"
    r"|credit balance is too low",
    re.IGNORECASE,
)
"""These come with the status of a server's error, a rate limit or a bad request, yet no retry helps."""


class Stop(Exception):
    def __init__(self, why: Failure | Outage) -> None:
        super().__init__(why.detail)
        self.why = why


class Model:
    def __init__(self, call: AgentCall) -> None:
        self._job, self._log, self._room = call.job, call.context.log, call.job.context_limit
        self._name = call.model or ""
        self.usage = call.spent
        self.acted = False
        """Whether a tool has been used."""

    def has_spent_the_budget(self) -> bool:
        budget, usage = self._job.budget, self.usage
        spent = ((usage.input_tokens + usage.output_tokens, budget.tokens), (usage.cost_usd, budget.cost_usd))
        return any(left is not None and (used or 0) >= left for used, left in spent)

    async def ask(self, messages: list[Json], toolbox: Toolbox) -> Json:
        """The model's next message, which is also added to `messages`."""
        litellm, offered = await load_litellm(), _offered(toolbox)
        response = await self._with_retries(litellm, messages, offered)
        if not response.choices:
            raise Stop(Failure("executor", "The provider's response holds no message."))
        # Kept whole: some providers want their signed reasoning back with each tool result.
        message: Json = masked(response.choices[0].message.model_dump(exclude_none=True))
        message.setdefault("content", None if message.get("tool_calls") else "")
        self._count(litellm, response, tokens_in([messages, offered]), tokens_in(message))
        self._log.write(f"{message['content']}\n" if message["content"] else "")
        messages.append(message)
        return message

    async def _with_retries(self, litellm: Any, messages: list[Json], offered: list[Json]) -> Any:
        pauses = list(_PAUSES)
        while True:
            suspended = clock.suspended()
            try:
                return await self._request(litellm, messages, offered)
            except litellm.ContextWindowExceededError:
                self._room = tokens_in([messages, offered]) * 2 // 3
            except Stop:
                raise
            except Exception as error:  # LiteLLM raises errors of many libraries.
                if isinstance(error, litellm.Timeout) and clock.suspended() > suspended:
                    continue  # The HTTP client's time limit ran on while the run was suspended.
                why, passes = self._meaning(litellm, error)
                pause = isinstance(why, Outage) and why.retry_after
                if not (passes and pauses) or (pause or 0) > _LONGEST_PAUSE:
                    raise Stop(why) from None
                self._log.write(f"Trying again after: {why.detail}\n")
                await asyncio.sleep(max(pause or 0, pauses.pop(0)))

    async def _request(self, litellm: Any, messages: list[Json], offered: list[Json]) -> Any:
        if not fit(messages, self._room - tokens_in(offered)):
            limit = self._job.context_limit
            room = f"worker_context_limit ({limit:,})" if self._room == limit else "the model's context"
            needed = f"The brief, the tools and one turn need about {tokens_in([messages, offered]):,} tokens"
            raise Stop(Failure("executor", f"{needed}, which is more than {room} allows."))
        executor = self._job.executor
        return await litellm.acompletion(
            messages=masked(messages),
            tools=offered or None,
            timeout=self._job.idle_timeout,
            **endpoint(self._name, executor.api_base, executor.api_key_env),
        )

    def _meaning(self, litellm: Any, error: Exception) -> tuple[Failure | Outage, bool]:
        """What an error is to the run, and whether another try here is worth it."""
        status = getattr(error, "status_code", None) or 0
        detail = mask(str(error).partition("\nTraceback (most recent call last)")[0])[:2000]
        if isinstance(error, litellm.Timeout):
            return Failure("timeout", f"The model gave no answer in time (idle_timeout): {detail}"), False
        if status in (401, 402, 403) or _NO_KEY_OR_CREDIT.search(detail):
            return Outage(kind="login", detail=detail, acted=self.acted), False
        if status in (429, 529):
            after = _retry_after(getattr(error, "litellm_response_headers", None) or {})
            # The run waits a limit out for all agents together, but that would lose a conversation under way.
            return Outage(kind="rate_limit", detail=detail, retry_after=after, acted=self.acted), self.acted
        return Failure("executor", detail), status >= 500

    def _count(self, litellm: Any, response: Any, about_sent: int, about_received: int) -> None:
        """A server that reports no usage is held to the budgets by an estimate."""
        reported = getattr(response, "usage", None)
        if not (reported and reported.prompt_tokens):
            reported = litellm.Usage(prompt_tokens=about_sent, completion_tokens=about_received)
        cost, before = self._cost(litellm, reported), self.usage
        self.usage = Usage(
            input_tokens=before.input_tokens + reported.prompt_tokens,
            output_tokens=before.output_tokens + reported.completion_tokens,
            cost_usd=None if cost is None else cost + (before.cost_usd or 0),
        )

    def _cost(self, litellm: Any, usage: Any) -> float | None:
        own = own_prices(self._job.executor, self._job.role)
        if not (prices := own or listed_prices(self._name)):
            return None
        if not own and prices.input:
            # LiteLLM knows what cached tokens cost, but fails on a few models of its own list.
            with suppress(Exception):
                return sum(litellm.cost_per_token(self._name, usage_object=usage))
        return (usage.prompt_tokens * prices.input + usage.completion_tokens * prices.output) / 10**6


def _offered(toolbox: Toolbox) -> list[Json]:
    return [
        {
            "type": "function",
            "function": {"name": name, "description": it.description, "parameters": it.schema},
        }
        for name, it in toolbox.tools.items()
    ]


def _retry_after(headers: Mapping[str, str]) -> float | None:
    seconds = headers.get("retry-after", "")
    return float(seconds) if seconds.replace(".", "", 1).isdecimal() else None
