"""Sends requests to a model through LiteLLM: retries them, classifies their errors and counts their cost."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ....compiler.plan import Json
from ...context.agent_call import AgentCall
from ...model.jobs import CUT_OFF, REFUSED, SESSION_LOST, Failure, Outage, Usage
from ...processes import clock
from ...processes.masking import mask, masked
from ...tools.litellm_library import endpoint, load_litellm
from ...tools.toolbox import Toolbox
from .requirements import listed_prices, own_prices
from .trimming import drop_thinking, fit, tokens_in

_PAUSES = (1, 3, 9)
"""Seconds to wait before each retry."""
_LONGEST_PAUSE = 60
_NO_KEY_OR_CREDIT = re.compile(
    r"Missing (credentials|\w+ API key)|insufficient_quota|current quota.*platform\.openai\.com"
    r"|credit balance is too low",
    re.IGNORECASE,
)
"""Errors that no retry can fix, although their status says server error, rate limit or bad request."""
_BAD_SIGNATURE = re.compile(r"Invalid .?signature.? in .?thinking", re.IGNORECASE)
_CACHE_POINTS = ({"location": "message", "role": "system"}, {"location": "message", "index": -1})
"""Where Claude is asked to cache: after the tools and the system message, and after the latest message."""


class Stop(Exception):
    """Ends the attempt with a failure or an outage."""

    def __init__(self, reason: Failure | Outage) -> None:
        super().__init__(reason.detail)
        self.reason = reason


class Model:
    def __init__(self, call: AgentCall) -> None:
        self._job = call.job
        self._log = call.context.log
        self._token_limit = call.job.context_limit
        self._is_continued = call.session is not None
        self._name = call.model or ""
        self.usage = call.spent
        self.acted = False
        """Whether a tool has been used."""

    def has_spent_the_budget(self) -> bool:
        budget, usage = self._job.budget, self.usage
        if budget.tokens is not None and usage.input_tokens + usage.output_tokens >= budget.tokens:
            return True
        return budget.cost_usd is not None and (usage.cost_usd or 0) >= budget.cost_usd

    def is_nearly_full(self, messages: list[Json]) -> bool:
        """Tool results do not count, because old ones are removed as room is needed."""
        lasting = [message for message in messages if message["role"] != "tool"]
        return tokens_in(lasting) > self._token_limit * 3 // 4

    async def ask(self, messages: list[Json], toolbox: Toolbox) -> Json:
        """Returns the model's next message, and also appends it to `messages`."""
        litellm = await load_litellm()
        offered = _tool_definitions(toolbox)
        response = await self._with_retries(litellm, messages, offered)
        if not response.choices:
            raise Stop(Failure("executor", "The provider's response holds no message."))
        # The message is kept whole, because some providers need their signed reasoning sent back.
        received: Json = response.choices[0].message.model_dump(exclude_none=True)
        message: Json = masked(received)
        if message != received:
            drop_thinking([message])
        message.setdefault("content", None if message.get("tool_calls") else "")
        self._record_usage(litellm, response, tokens_in([messages, offered]), tokens_in(message))
        if message["content"]:
            self._log.write(f"{message['content']}\n")
        if failure := _unusable_answer(message, response.choices[0].finish_reason):
            raise Stop(failure)
        messages.append(message)
        return message

    async def _with_retries(self, litellm: Any, messages: list[Json], offered: list[Json]) -> Any:
        pauses = list(_PAUSES)
        while True:
            suspended = clock.suspended()
            try:
                return await self._request(litellm, messages, offered)
            except litellm.ContextWindowExceededError:
                self._token_limit = tokens_in([messages, offered]) * 2 // 3
            except Stop:
                raise
            except Exception as error:  # LiteLLM raises errors of many libraries.
                if _BAD_SIGNATURE.search(str(error)) and drop_thinking(messages):
                    continue  # The signatures cover the tools too, which a later job may list differently.
                if isinstance(error, litellm.Timeout) and clock.suspended() > suspended:
                    continue  # The HTTP client's time limit ran on while the run was suspended.
                reason, worth_retrying = self._classify(litellm, error)
                retry_after = reason.retry_after if isinstance(reason, Outage) else None
                wait = retry_after or 0
                if not worth_retrying or not pauses or wait > _LONGEST_PAUSE:
                    raise Stop(reason) from None
                self._log.write(f"Trying again after: {reason.detail}\n")
                await asyncio.sleep(max(wait, pauses.pop(0)))

    async def _request(self, litellm: Any, messages: list[Json], offered: list[Json]) -> Any:
        if not fit(messages, self._token_limit - tokens_in(offered)):
            limit = self._job.context_limit
            room = (
                f"worker_context_limit ({limit:,})" if self._token_limit == limit else "the model's context"
            )
            needed = f"The brief, the tools and one turn need about {tokens_in([messages, offered]):,} tokens"
            # A new conversation may fit, since it has none of the earlier jobs' messages.
            code = SESSION_LOST if self._is_continued else ""
            raise Stop(Failure("executor", f"{needed}, which is more than {room} allows.", code=code))
        executor = self._job.executor
        return await litellm.acompletion(
            messages=masked(messages),
            tools=offered or None,
            timeout=self._job.idle_timeout,
            **_caching(self._name),
            **endpoint(self._name, executor.api_base, executor.api_key_env),
        )

    def _classify(self, litellm: Any, error: Exception) -> tuple[Failure | Outage, bool]:
        """Returns the error as a failure or an outage, and whether the request is worth retrying here."""
        status = getattr(error, "status_code", None) or 0
        detail = mask(str(error).partition("\nTraceback (most recent call last)")[0])[:2000]
        if isinstance(error, litellm.ContentPolicyViolationError):
            return Failure("executor", f"The provider refused to answer: {detail}", code=REFUSED), False
        if isinstance(error, litellm.Timeout) and status < 500:  # LiteLLM raises it for a 504 too.
            return Failure("timeout", f"The model gave no answer in time (idle_timeout): {detail}"), False
        if status in (401, 402, 403) or _NO_KEY_OR_CREDIT.search(detail):
            return Outage(kind="login", detail=detail, acted=self.acted), False
        after = _retry_after(getattr(error, "litellm_response_headers", None) or {})
        if status == 429:
            # The engine waits out a rate limit for all agents together, but that would interrupt a subagent.
            return Outage(kind="rate_limit", detail=detail, retry_after=after, acted=self.acted), self.acted
        if status >= 500:  # LiteLLM gives a lost connection the status 500.
            return Outage(kind="unavailable", detail=detail, retry_after=after, acted=self.acted), True
        return Failure("executor", detail), False

    def _record_usage(self, litellm: Any, response: Any, estimated_input: int, estimated_output: int) -> None:
        """Adds a response to `usage`. If the server reports none, estimates keep the budgets working."""
        reported = getattr(response, "usage", None)
        if not (reported and reported.prompt_tokens):
            reported = litellm.Usage(prompt_tokens=estimated_input, completion_tokens=estimated_output)
        cost = self._cost(litellm, reported)
        cached = getattr(reported.prompt_tokens_details, "cached_tokens", None) or 0
        before = self.usage
        self.usage = Usage(
            input_tokens=before.input_tokens + reported.prompt_tokens,
            cached_input_tokens=before.cached_input_tokens + cached,
            output_tokens=before.output_tokens + reported.completion_tokens,
            cost_usd=None if cost is None else cost + (before.cost_usd or 0),
            cost_is_estimate=cost is not None,
        )

    def _cost(self, litellm: Any, usage: Any) -> float | None:
        own = own_prices(self._job.executor, self._job.role)
        prices = own or listed_prices(self._name)
        if not prices:
            return None
        if not own and prices.input:
            # LiteLLM knows what cached tokens cost, but fails on a few models of its own list.
            with suppress(Exception):
                return sum(litellm.cost_per_token(self._name, usage_object=usage))
        return (usage.prompt_tokens * prices.input + usage.completion_tokens * prices.output) / 10**6


def _unusable_answer(message: Json, finish_reason: str) -> Failure | None:
    """Returns a failure for a refusal or a cut-off answer. A cut-off tool call only fails that call."""
    refusal = message.get("refusal") or message.get("provider_specific_fields", {}).get("refusal")
    if refusal or finish_reason == "content_filter":
        detail = f"The model refused to answer. {refusal or message['content'] or ''}"
        return Failure("executor", detail.strip()[:2000], code=REFUSED)
    if finish_reason == "length" and not message.get("tool_calls"):
        return Failure("executor", "The answer was cut off at the model's limit on output.", code=CUT_OFF)
    return None


def _caching(model: str) -> Json:
    """Returns the arguments that turn on prompt caching. Claude needs them, and others cache unasked."""
    if "claude" not in model.lower():
        return {}
    return {"cache_control_injection_points": [dict(point) for point in _CACHE_POINTS]}


def _tool_definitions(toolbox: Toolbox) -> list[Json]:
    definitions: list[Json] = []
    for name, tool in toolbox.tools.items():
        function = {"name": name, "description": tool.description, "parameters": tool.schema}
        definitions.append({"type": "function", "function": function})
    return definitions


def _retry_after(headers: Mapping[str, str]) -> float | None:
    seconds = headers.get("retry-after", "")
    return float(seconds) if seconds.replace(".", "", 1).isdecimal() else None
