"""Which stages come before which."""

from collections.abc import Collection, Iterable, Iterator

from ..dependency_order import Dependencies, names_on_cycles, topological_order


class StageGraph:
    """A set of stages is an integer with one bit for each stage, so that thousands of stages stay cheap.

    A stage is in `order_unknown` if its needs, or those of an earlier stage, have a mistake. Rules then
    conclude nothing from its place in the order, so that one mistake causes one finding.
    """

    def __init__(self, needs: Dependencies, with_bad_needs: Collection[str] = ()) -> None:
        on_cycles = names_on_cycles(needs)
        self.needs: dict[str, list[str]] = {}
        """The needs without cycles, repeats and unknown stages."""
        for stage, others in needs.items():
            known = [other for other in dict.fromkeys(others) if other in needs]
            self.needs[stage] = [] if stage in on_cycles else known
        self.listed = list(needs)
        self.order = topological_order(self.needs)
        self.bit = {stage: 1 << position for position, stage in enumerate(needs)}
        self.earlier: dict[str, int] = {}
        """For each stage, the set of all that it needs, directly or not."""
        self.order_unknown = {*with_bad_needs, *on_cycles}
        for stage in self.order:
            self.earlier[stage] = 0
            for other in self.needs[stage]:
                self.earlier[stage] |= self.earlier[other] | self.bit[other]
            if any(other not in needs or other in self.order_unknown for other in needs[stage]):
                self.order_unknown.add(stage)

    def may_follow(self, stage: str, other: str) -> bool:
        return stage in self.order_unknown or bool(self.earlier[stage] & self.bit[other])

    def bits(self, stages: Iterable[str]) -> int:
        return sum(self.bit[stage] for stage in set(stages))

    def members(self, bits: int) -> Iterator[str]:
        while bits:
            lowest = bits & -bits
            yield self.listed[lowest.bit_length() - 1]
            bits ^= lowest

    def waves(self) -> tuple[tuple[str, ...], ...]:
        """Returns the stages grouped by depth, in listed order."""
        depths: dict[str, int] = {}
        for stage in self.order:
            depths[stage] = max((depths[other] + 1 for other in self.needs[stage]), default=0)
        waves: dict[int, list[str]] = {}
        for stage in self.listed:
            waves.setdefault(depths[stage], []).append(stage)
        return tuple(tuple(waves[depth]) for depth in sorted(waves))
