"""One blueprint's own stages and their order, before anything is inlined."""

from functools import cached_property
from itertools import chain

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
        for stage in spec["stages"]:
            if stage["id"]:
                self.stages.setdefault(stage["id"].value, stage)
        self.complete = bool(self.stages) and all(stage["id"] for stage in spec["stages"])
        """False if a stage has lost its id to a mistake, so that an unknown id may be that one."""
        self.used: dict[str, Outline] = {}
        """The outline of each blueprint that can be inlined, by the id of its `uses` stage."""
        self.size, self.nesting = len(self.stages), 0
        for name, stage in self.stages.items():
            other = catalog.find("blueprint", stage["uses"].value)
            if other and other["stages"]:
                _, on_cycles = catalog.cycles("blueprint")
                if other.name not in on_cycles:
                    self._use(name, other, catalog, known, depth)
        known[spec] = self

    def _use(
        self, name: str, other: Spec, catalog: Catalog, known: dict[Spec, "Outline"], depth: int
    ) -> None:
        uses = self.stages[name]["uses"]
        if depth >= MAX_NESTING:
            raise TooBig(uses)
        try:
            inner = known.get(other) or Outline(other, catalog, known, depth + 1)
        except TooBig:
            raise TooBig(uses) from None  # The error is reported at the outermost `uses`.
        self.used[name] = inner
        self.size += inner.size
        self.nesting = max(self.nesting, inner.nesting + 1)
        if self.size > MAX_STAGES or self.nesting > MAX_NESTING:
            raise TooBig(uses)

    @cached_property
    def needs(self) -> dict[str, list[str]]:
        return {name: stage["needs"].value or [] for name, stage in self.stages.items()}

    @cached_property
    def graph(self) -> StageGraph:
        with_bad_needs = [name for name, stage in self.stages.items() if stage["needs"].has_error]
        return StageGraph(self.needs, with_bad_needs)

    def first_stages(self, name: str, prefix: str) -> list[str]:
        """Returns the full ids of the stages that this one starts with, once it is inlined."""
        if name not in self.used:
            return [prefix + name]
        inner = self.used[name]
        ids: list[str] = []
        for stage, needs in inner.graph.needs.items():
            if not needs:
                ids += inner.first_stages(stage, f"{prefix}{name}.")
        return ids

    def last_stages(self, name: str, prefix: str) -> list[str]:
        """Returns the full ids of the stages that this one ends with, once it is inlined."""
        if name not in self.used:
            return [prefix + name]
        inner = self.used[name]
        needed = set(chain.from_iterable(inner.graph.needs.values()))
        ids: list[str] = []
        for stage in inner.stages:
            if stage not in needed:
                ids += inner.last_stages(stage, f"{prefix}{name}.")
        return ids
