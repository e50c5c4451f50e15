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
    """The paths that a stage may change, as far as the specs show: those that match all of `limits`."""

    step: FlowStage
    limits: tuple[Globs, ...]


class _PrefixIndex:
    """Finds the stages that have a sequence which is a prefix of a given one, or the other way round.

    Sets of stages are bits, as in `StageGraph`.
    """

    def __init__(self) -> None:
        self._by_sequence: dict[Sequence[str], int] = defaultdict(int)
        self._by_prefix: dict[Sequence[str], int] = defaultdict(int)

    def add(self, bit: int, sequences: set[Sequence[str]]) -> int:
        """Adds one stage's sequences, and returns the stages added before it that match one of them."""
        matching = 0
        for sequence in sequences:
            matching |= self._by_prefix[sequence]
            self._by_sequence[sequence] |= bit
            for length in range(len(sequence) + 1):
                prefix = sequence[:length]
                matching |= self._by_sequence[prefix]
                self._by_prefix[prefix] |= bit
        return matching & ~bit


def overlaps(flow: Flow) -> Iterator[Diagnostic]:
    """Comparing all pairs would be quadratic, so only stages whose globs start and end alike are compared."""
    if flow.stages_are_built_in:
        return
    graph = flow.graph
    claims: dict[str, _Claim] = {}
    by_folder, by_ending = _PrefixIndex(), _PrefixIndex()
    for name in graph.order:
        if name in graph.order_unknown:
            continue
        claim = _claim(flow, flow.steps[name])
        if claim is None:
            continue
        claims[name] = claim
        globs = claim.limits[0]
        candidates = by_folder.add(graph.bit[name], {_fixed_folders(glob) for glob in globs})
        candidates &= by_ending.add(graph.bit[name], {_reversed_ending(glob) for glob in globs})
        for other in graph.members(candidates & ~graph.earlier[name]):
            if path := shared_path(*claims[other].limits, *claim.limits):
                yield _report_overlap(flow, claims[other].step, claim.step, path)
                break


def _fixed_folders(glob: str) -> tuple[str, ...]:
    return tuple(takewhile(lambda segment: "*" not in segment, glob.split("/")))


def _reversed_ending(glob: str) -> str:
    """Returns up to 8 fixed characters from the end, reversed so that a suffix becomes a prefix."""
    ending = re.split(r"[*/]", glob)[-1]
    return ending[::-1][:8]


def _report_overlap(flow: Flow, one: FlowStage, other: FlowStage, path: str) -> Diagnostic:
    first, last = sorted((one, other), key=lambda step: flow.graph.bit[step.id])
    both_own_everything = not first.stage["owns"] and not last.stage["owns"] and path == "x"
    what = "any file" if both_own_everything else path
    message = (
        f"`{first.id}` and `{last.id}` can run at the same time, and both may change {what}; "
        "order them with `needs`, or give them separate `owns`"
    )
    if first.frame is not last.frame:
        # Only the innermost blueprint that holds both stages can put them in order.
        frame = next(
            frame
            for frame in reversed(flow.frames)
            if first.id.startswith(frame.prefix) and last.id.startswith(frame.prefix)
        )
        name = last.id.removeprefix(frame.prefix).partition(".")[0]
        return frame.outline.stages[name]["id"].error("overlap", message)
    for pattern in last.stage["owns"]:
        if matches(globs_of(flow, rendered(last, pattern.value)), path):
            return pattern.error("overlap", message)
    return last.stage["id"].error("overlap", message)


def _claim(flow: Flow, step: FlowStage) -> _Claim | None:
    """Returns None if the stage writes nothing, or if the specs do not show what it may write."""
    owns, for_each = step.stage["owns"], step.stage["for_each"]
    if not step.writes or owns.has_error or for_each.has_error:
        return None
    limits: list[Globs] = []
    if owns:
        limits.append(globs_of(flow, rendered(step, *owns.value)))
    if isinstance(for_each.value, str):
        item = BlueprintScopes(step.frame.outline, flow.resolver).item(step.stage["id"].value)
        items_may_own = item.may_be("object") and (item.fields is None or "owns" in item.fields)
        if items_may_own and not owns:
            return None  # Each item reserves its own paths, which only the run knows.
    elif for_each and all(item["owns"] for item in for_each):
        items_own = [item["owns"].value for item in for_each]
        limits.append(globs_of(flow, [path for _, path in strings(items_own)]))
    role_owns = rendered(step, *step.role.owns) if step.role else EVERYTHING
    limits.append(globs_of(flow, role_owns))
    return _Claim(step, tuple(limits))
