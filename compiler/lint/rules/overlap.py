"""The rule that stages which can run at the same time own no path in common."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from msgspec import Struct

from ...diagnostics import Diagnostic
from ...globs import matches, shared_path
from ...plan import EVERYTHING
from ...resolve.flow import Flow, FlowStage
from ...typecheck.scopes import BlueprintScopes
from ...values import strings
from .ownership import Globs, globs_of, rendered


class _Claim(Struct, frozen=True):
    """What the specs alone show that a stage may change: the paths that are in every one of `limits`."""

    step: FlowStage
    limits: tuple[Globs, ...]


class _Beginnings:
    """Finds the stages that have a sequence which starts with a given one, or with which it starts."""

    def __init__(self) -> None:
        self._whole: dict[Sequence[str], int] = defaultdict(int)
        self._started: dict[Sequence[str], int] = defaultdict(int)

    def add(self, bit: int, sequences: set[Sequence[str]]) -> int:
        """Gives the bits of those stages."""
        alike = 0
        for sequence in sequences:
            alike |= self._started[sequence]
            self._whole[sequence] |= bit
            for start in (sequence[:n] for n in range(len(sequence) + 1)):
                alike |= self._whole[start]
                self._started[start] |= bit
        return alike & ~bit


def overlaps(flow: Flow) -> Iterator[Diagnostic]:
    """A stage is compared only with unordered ones whose globs can start and end as its own do."""
    graph = flow.graph
    claims: dict[str, _Claim] = {}
    folders, endings = _Beginnings(), _Beginnings()
    for step in (flow.steps[name] for name in graph.order if name not in graph.unsure):
        if (claim := _claim(flow, step)) is None:
            continue
        claims[step.id], bit, globs = claim, graph.bit[step.id], claim.limits[0]
        near = folders.add(
            bit, {tuple(takewhile(lambda name: "*" not in name, it.split("/"))) for it in globs}
        )
        near &= endings.add(bit, {re.split(r"[*/]", it)[-1][::-1][:8] for it in globs})
        for rival in graph.members(near & ~graph.earlier[step.id]):
            if path := shared_path(*claims[rival].limits, *claim.limits):
                yield _overlap(flow, claims[rival].step, step, path)
                break


def _overlap(flow: Flow, one: FlowStage, other: FlowStage, path: str) -> Diagnostic:
    first, last = sorted((one, other), key=lambda step: flow.graph.bit[step.id])
    what = "any file" if not first.stage["owns"] and not last.stage["owns"] and path == "x" else path
    message = (
        f"`{first.id}` and `{last.id}` can run at the same time, and both may change {what}; "
        "order them with `needs`, or give them separate `owns`"
    )
    if first.frame is not last.frame:
        shared = [
            frame for frame in flow.frames if all(it.id.startswith(frame.prefix) for it in (first, last))
        ][-1]
        name = last.id.removeprefix(shared.prefix).partition(".")[0]
        return shared.outline.stages[name]["id"].error("overlap", message)
    covering = (it for it in last.stage["owns"] if matches(globs_of(flow, rendered(last, it.value)), path))
    return next(covering, last.stage["id"]).error("overlap", message)


def _claim(flow: Flow, step: FlowStage) -> _Claim | None:
    stage = step.stage
    if not step.writes or stage["owns"].has_error or stage["for_each"].has_error:
        return None
    limits = [globs_of(flow, rendered(step, *stage["owns"].value))] if stage["owns"] else []
    if isinstance(stage["for_each"].value, str):
        item = BlueprintScopes(step.frame.outline, flow.resolver).item(stage["id"].value)
        if item.may_be("object") and (item.fields is None or "owns" in item.fields) and not limits:
            return None  # Each item reserves its own paths, which only the run knows.
    elif stage["for_each"] and all(item["owns"] for item in stage["for_each"]):
        limits.append(
            globs_of(flow, [path for item in stage["for_each"] for _, path in strings(item["owns"].value)])
        )
    return _Claim(
        step, (*limits, globs_of(flow, rendered(step, *step.role.owns) if step.role else EVERYTHING))
    )
