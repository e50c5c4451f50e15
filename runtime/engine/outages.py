"""Decides how a run responds when a provider will not serve an agent."""

from ..model.events import Halted, Throttled
from ..model.jobs import Worked
from ..model.state import Run

FIRST_BACKOFF_SECONDS = 2
LONGEST_BACKOFF_SECONDS = 300
MOST_OUTAGES_IN_A_ROW = 12
"""That is about half an hour of waiting, which suggests a problem that needs the user."""


def response(run: Run, executor: str, work: Worked, now: float) -> Halted | Throttled:
    """An outage is waited out with a growing delay. A failed login or an endless outage halts the run."""
    outage = work.outage
    assert outage
    if outage.kind == "login":
        return Halted(f"{executor} could not log in: {outage.detail}\nLog in again, then resume.")

    last = run.throttles.get(executor, Throttled(executor, until=0, streak=0))
    # Agents that meet the same outage side by side count as one.
    is_waiting = last.until > now
    streak = last.streak if is_waiting else last.streak + 1
    if last.cause == "usage_limit" and outage.kind != "usage_limit":
        streak = 1
    # A usage limit resets by itself, however long that takes.
    if streak > MOST_OUTAGES_IN_A_ROW and outage.kind != "usage_limit":
        if outage.kind == "unavailable":
            return Halted(f"{executor} stays unavailable: {outage.detail}\nResume when it is back.")
        return Halted(f"{executor} stays rate limited: {outage.detail}\nResume when it has room.")

    streak = min(streak, MOST_OUTAGES_IN_A_ROW)
    backoff = min(FIRST_BACKOFF_SECONDS * 2 ** (streak - 1), LONGEST_BACKOFF_SECONDS)
    until = now + (outage.retry_after or backoff)
    resets_at = None
    if outage.resets_at and outage.resets_at > now:
        resets_at = outage.resets_at
        until = resets_at + FIRST_BACKOFF_SECONDS  # Our clock may be ahead of the provider's.
    if last.until >= until:
        return last
    return Throttled(executor, until, streak, outage.kind, resets_at)
