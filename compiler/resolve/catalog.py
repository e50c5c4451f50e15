"""Finds specs by kind and name. A repository's spec replaces the built-in one of the same name."""

from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property

from ..dependency_order import find_cycles, names_on_cycles
from ..sources import KINDS, Source, SpecDirectory
from .spec import Spec, SpecValue


class Catalog:
    """Parses each spec when it is first asked for. "Own" means the repository's, as opposed to built-in."""

    def __init__(self, own: SpecDirectory, built_in: SpecDirectory) -> None:
        self.directory = own
        self._own, self._built_in = _by_name(own), _by_name(built_in)
        self.own_paths: set[str] = set()
        self._duplicates: dict[tuple[str, str], list[Source]] = {}
        for kind in KINDS:
            for source in own.files[kind]:
                self.own_paths.add(source.path)
                if source is not self._own[kind][source.name]:
                    self._duplicates.setdefault((kind, source.name), []).append(source)
        self._specs: dict[tuple[str, bool], Spec] = {}
        self._cycles: dict[str, tuple[list[list[str]], set[str]]] = {}

    def names(self, kind: str) -> list[str]:
        return sorted(self._own[kind].keys() | self._built_in[kind].keys())

    def find(self, kind: str, name: str | None) -> Spec | None:
        if name and name in self._own[kind]:
            return self._load(kind, self._own[kind][name], built_in=False)
        return self.built_in(kind, name)

    def built_in(self, kind: str, name: str | None) -> Spec | None:
        source = self._built_in[kind].get(name or "")
        return self._load(kind, source, built_in=True) if source else None

    def every(self, kind: str) -> list[Spec]:
        specs = [self.find(kind, name) for name in self.names(kind)]
        return [spec for spec in specs if spec]

    @cached_property
    def own(self) -> list[Spec]:
        """The repository's specs."""
        specs: list[Spec] = []
        for kind in KINDS:
            specs += [self._load(kind, source, built_in=False) for source in self._own[kind].values()]
        return specs

    def without(self, spec: Spec) -> "Catalog":
        """Returns the catalog as it would be if the repository did not have this spec."""
        remaining = {name: source for name, source in self._own[spec.kind].items() if name != spec.name}
        other = copy(self)
        other._own = self._own | {spec.kind: remaining}
        other._cycles = {}
        return other

    def duplicates(self, spec: Spec) -> list[Source]:
        """Returns the other files of the same kind and name, such as a `.yml` beside a `.yaml`."""
        return self._duplicates.get((spec.kind, spec.name), [])

    @cached_property
    def stage_ids(self) -> set[str]:
        """The ids of the stages of all blueprints."""
        ids: set[str] = set()
        for blueprint in self.every("blueprint"):
            ids.update(stage["id"].value for stage in blueprint["stages"] if stage["id"])
        return ids

    def overrides_built_in_part(self) -> bool:
        """Whether the repository replaces a built-in spec that a built-in blueprint could depend on."""
        kinds = [kind for kind in KINDS if kind not in ("team", "runtime", "scenario")]
        return any(self._own[kind].keys() & self._built_in[kind].keys() for kind in kinds)

    def _load(self, kind: str, source: Source, *, built_in: bool) -> Spec:
        key = (source.path, built_in)
        if key not in self._specs:
            self._specs[key] = Spec(kind, source, built_in=built_in)
        return self._specs[key]

    def parent(self, spec: Spec) -> Spec | None:
        """Returns what a role or a handoff extends. Its own name means the built-in spec of that name."""
        name = spec["extends"].value
        if name == spec.name:
            return self.built_in(spec.kind, name)
        return self.find(spec.kind, name)

    def inheritance_chain(self, kind: str, name: str | None) -> list[Spec] | None:
        """Returns a spec and all that it extends, or None if one is missing, broken or on a cycle."""
        chain: dict[Spec, None] = {}
        spec = self.find(kind, name)
        while spec and not spec.errors and spec not in chain:
            chain[spec] = None
            if not spec["extends"]:
                return list(chain)
            spec = self.parent(spec)
        return None

    def links(self, spec: Spec) -> list[SpecValue]:
        """Returns the `uses` or `extends` values by which a spec includes others of its own kind."""
        if spec.kind == "blueprint":
            return [stage["uses"] for stage in spec["stages"] if stage["uses"]]
        if spec["extends"].value == spec.name:
            parent = self.parent(spec)
            if parent and parent is not spec:
                return self.links(parent)
        return [spec["extends"]] if spec["extends"] else []

    def cycles(self, kind: str) -> tuple[list[list[str]], set[str]]:
        """Returns the cycles of `links` among the specs of one kind, and every name that lies on one."""
        if kind not in self._cycles:
            specs = sorted(self.every(kind), key=lambda spec: spec.built_in)
            graph: dict[str, list[str]] = {}
            for spec in specs:
                graph[spec.name] = [link.value for link in self.links(spec)]
            self._cycles[kind] = find_cycles(graph), names_on_cycles(graph)
        return self._cycles[kind]

    def gates(self, listed: Iterable[SpecValue]) -> Iterator[SpecValue]:
        """Yields the gates of a `gates` list, with each name replaced by its spec."""
        for entry in listed:
            if entry.is_mapping:
                yield entry
            elif spec := self.find("gate", entry.value):
                yield spec.root

    def command_for_find(self, gate: SpecValue) -> SpecValue | None:
        """For a gate such as `find: tests`, returns the gate spec `tests` if that has a command to run."""
        spec = self.find("gate", gate["find"].value)
        return spec.root if spec and spec["run"] else None


def _by_name(directory: SpecDirectory) -> dict[str, dict[str, Source]]:
    """Of two files with one name, the first wins."""
    by_kind: dict[str, dict[str, Source]] = {}
    for kind in KINDS:
        by_kind[kind] = {source.name: source for source in reversed(directory.files[kind])}
    return by_kind
