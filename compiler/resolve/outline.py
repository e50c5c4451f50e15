"""One blueprint's own stages and their order, before anything is inlined."""

from functools import cached_property

from .catalog import Catalog
from .spec import Spec, SpecValue
from .stage_graph import StageGraph

MAX_STAGES = 20_000
MAX_NESTING = 20


class TooBig(Exception):
    def __init__(self, uses: SpecValue) -> None:
        limits = f"more than {MAX_STAGES:,} stages, or nests more than {MAX_NESTING} blueprints"
        self.diagnostic = uses.error("too-big", f"with this `uses` the blueprint has {limits}; use fewer")


class Outline:
    def __init__(self, spec: Spec, catalog: Catalog, known: dict[Spec, "Outline"], depth: int = 0) -> None:
        """`known` holds the outlines that are built already, since a blueprint can be used many times."""
        self.spec = spec
        self.stages: dict[str, SpecValue] = {}
        for stage in (stage for stage in spec["stages"] if stage["id"]):
            self.stages.setdefault(stage["id"].value, stage)
        self.complete = bool(self.stages) and all(stage["id"] for stage in spec["stages"])
        """False if a stage has lost its id to a mistake, so that an unknown id may be that one."""
        self.used: dict[str, Outline] = {}
        """By the id of each `uses` stage that can be inlined."""
        self.size, self.nesting = len(self.stages), 0
        for name, stage in self.stages.items():
            other = catalog.find("blueprint", stage["uses"].value)
            if other and other.name not in catalog.cycles("blueprint")[1] and other["stages"]:
                self._use(name, other, catalog, known, depth)
        known[spec] = self

    def _use(
        self, name: str, other: Spec, catalog: Catalog, known: dict[Spec, "Outline"], depth: int
    ) -> None:
        try:
            if depth >= MAX_NESTING:
                raise TooBig(self.stages[name]["uses"])
            self.used[name] = inner = known.get(other) or Outline(other, catalog, known, depth + 1)
        except TooBig:
            raise TooBig(self.stages[name]["uses"]) from None
        self.size, self.nesting = self.size + inner.size, max(self.nesting, inner.nesting + 1)
        if self.size > MAX_STAGES or self.nesting > MAX_NESTING:
            raise TooBig(self.stages[name]["uses"])

    @cached_property
    def needs(self) -> dict[str, list[str]]:
        return {name: stage["needs"].value or [] for name, stage in self.stages.items()}

    @cached_property
    def graph(self) -> StageGraph:
        return StageGraph(
            self.needs, [name for name, stage in self.stages.items() if stage["needs"].has_error]
        )

    def firsts(self, name: str, prefix: str) -> list[str]:
        """The inlined stages with which this one starts."""
        if (inner := self.used.get(name)) is None:
            return [prefix + name]
        starts = (each for each, needs in inner.graph.needs.items() if not needs)
        return [first for each in starts for first in inner.firsts(each, f"{prefix}{name}.")]

    def lasts(self, name: str, prefix: str) -> list[str]:
        """The inlined stages with which this one ends."""
        if (inner := self.used.get(name)) is None:
            return [prefix + name]
        needed = {other for needs in inner.graph.needs.values() for other in needs}
        ends = (each for each in inner.stages if each not in needed)
        return [last for each in ends for last in inner.lasts(each, f"{prefix}{name}.")]
