"""Which stages come before which."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from ..dependency_order import Dependencies, names_on_cycles, topological_order


class StageGraph:
    """Sets of stages are integers with a bit for each, so that thousands of stages stay cheap.

    A stage is `unsure` if its own needs, or those of one before it, have a mistake. Nothing is
    then concluded from the order, so that one mistake gives one finding.
    """

    def __init__(self, needs: Dependencies, doubted: Collection[str] = ()) -> None:
        looped = names_on_cycles(needs)
        self.needs = {
            stage: [] if stage in looped else [other for other in dict.fromkeys(others) if other in needs]
            for stage, others in needs.items()
        }
        self.listed = list(needs)
        self.order = topological_order(self.needs)
        self.bit = {stage: 1 << position for position, stage in enumerate(needs)}
        self.earlier: dict[str, int] = {}
        self.unsure = {*doubted, *looped}
        for stage in self.order:
            self.earlier[stage] = 0
            for other in self.needs[stage]:
                self.earlier[stage] |= self.earlier[other] | self.bit[other]
            if any(other not in needs or other in self.unsure for other in needs[stage]):
                self.unsure.add(stage)

    def may_follow(self, stage: str, other: str) -> bool:
        return stage in self.unsure or bool(self.earlier[stage] & self.bit[other])

    def bits(self, stages: Iterable[str]) -> int:
        return sum(self.bit[stage] for stage in set(stages))

    def members(self, bits: int) -> Iterator[str]:
        while bits:
            lowest = bits & -bits
            yield self.listed[lowest.bit_length() - 1]
            bits ^= lowest

    def waves(self) -> tuple[tuple[str, ...], ...]:
        """The stages by depth, in listed order."""
        depths: dict[str, int] = {}
        for stage in self.order:
            depths[stage] = max((depths[other] + 1 for other in self.needs[stage]), default=0)
        by_depth = groupby(sorted(self.listed, key=depths.__getitem__), depths.__getitem__)
        return tuple(tuple(wave) for _, wave in by_depth)
