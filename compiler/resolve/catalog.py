"""The repository's specs, laid over the built-in ones. Each is parsed when first asked for."""

from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property

from ..dependency_order import find_cycles, names_on_cycles
from ..sources import KINDS, Source, SpecDirectory
from .spec import Spec, SpecValue


class Catalog:
    def __init__(self, own: SpecDirectory, built_in: SpecDirectory) -> None:
        self.directory = own
        self.own_paths = {source.path for sources in own.files.values() for source in sources}
        self._own, self._built_in = _by_name(own), _by_name(built_in)
        self._shadowed = [
            (kind, it) for kind in KINDS for it in own.files[kind] if it is not self._own[kind][it.name]
        ]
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
        return [spec for name in self.names(kind) if (spec := self.find(kind, name))]

    @cached_property
    def own(self) -> list[Spec]:
        """The repository's specs."""
        return [self._load(kind, each, built_in=False) for kind in KINDS for each in self._own[kind].values()]

    def without(self, spec: Spec) -> "Catalog":
        """As if the repository did not have this spec."""
        other = copy(self)
        other._own = self._own | {
            spec.kind: {n: it for n, it in self._own[spec.kind].items() if n != spec.name}
        }
        other._cycles = {}
        return other

    def duplicates(self, spec: Spec) -> list[Source]:
        """The repository's other files of the same kind and name, such as a `.yml` beside a `.yaml`."""
        return [source for kind, source in self._shadowed if (kind, source.name) == (spec.kind, spec.name)]

    @cached_property
    def stage_ids(self) -> set[str]:
        """Of every blueprint."""
        return {
            stage["id"].value for spec in self.every("blueprint") for stage in spec["stages"] if stage["id"]
        }

    def overrides_built_in_part(self) -> bool:
        """Whether the repository replaces a built-in spec that a built-in blueprint could rest on."""
        parts = (kind for kind in KINDS if kind not in ("team", "runtime", "scenario"))
        return any(name in self._built_in[kind] for kind in parts for name in self._own[kind])

    def _load(self, kind: str, source: Source, *, built_in: bool) -> Spec:
        if (key := (source.path, built_in)) not in self._specs:
            self._specs[key] = Spec(kind, source, built_in=built_in)
        return self._specs[key]

    def parent(self, spec: Spec) -> Spec | None:
        """What a role or a handoff extends."""
        name = spec["extends"].value
        return self.built_in(spec.kind, name) if name == spec.name else self.find(spec.kind, name)

    def inheritance_chain(self, kind: str, name: str | None) -> list[Spec] | None:
        """A spec, then all that it extends. None if any of them is missing, broken or part of a cycle."""
        line: dict[Spec, None] = {}
        spec = self.find(kind, name)
        while spec and not spec.faults and spec not in line:
            line[spec] = None
            if not spec["extends"]:
                return list(line)
            spec = self.parent(spec)
        return None

    def links(self, spec: Spec) -> list[SpecValue]:
        """Where it names others of its own kind that become part of it: `uses` or `extends`."""
        if spec.kind == "blueprint":
            return [stage["uses"] for stage in spec["stages"] if stage["uses"]]
        if spec["extends"].value == spec.name and (parent := self.parent(spec)) and parent is not spec:
            return self.links(parent)
        return [spec["extends"]] if spec["extends"] else []

    def cycles(self, kind: str) -> tuple[list[list[str]], set[str]]:
        """The cycles of `links` among one kind, and every name that lies on one."""
        if kind not in self._cycles:
            specs = sorted(self.every(kind), key=lambda spec: spec.built_in)
            graph = {spec.name: [link.value for link in self.links(spec)] for spec in specs}
            self._cycles[kind] = find_cycles(graph), names_on_cycles(graph)
        return self._cycles[kind]

    def gates(self, listed: Iterable[SpecValue]) -> Iterator[SpecValue]:
        """The gates of a `gates` list, with each name replaced by its spec."""
        for entry in listed:
            if entry.is_mapping:
                yield entry
            elif spec := self.find("gate", entry.value):
                yield spec.root

    def command_for_find(self, gate: SpecValue) -> SpecValue | None:
        """`find: tests` need not look where the repository's gate `tests` says what to run."""
        spec = self.find("gate", gate["find"].value)
        return spec.root if spec and spec["run"] else None


def _by_name(directory: SpecDirectory) -> dict[str, dict[str, Source]]:
    return {kind: {source.name: source for source in reversed(directory.files[kind])} for kind in KINDS}
