"""Sorts a dependency graph, and finds its cycles."""

from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

Dependencies = Mapping[str, Collection[str]]


def topological_order(graph: Dependencies) -> list[str]:
    """Returns each name after all that it depends on. The graph must have no cycle."""
    return [name for name in TopologicalSorter(graph).static_order() if name in graph]


def longest_chains(graph: Dependencies) -> dict[str, int]:
    """Returns, for each name, the length of the longest chain of dependents that starts with it."""
    chains = dict.fromkeys(graph, 1)
    for name in reversed(topological_order(graph)):
        for other in graph[name]:
            chains[other] = max(chains[other], chains[name] + 1)
    return chains


def find_cycles(graph: Dependencies) -> list[list[str]]:
    """Returns one cycle, such as `[a, b, a]`, for each group of names that depend on each other."""
    return [cycle for cycle, _ in _cyclic_components(graph)]


def names_on_cycles(graph: Dependencies) -> set[str]:
    names: set[str] = set()
    for _, members in _cyclic_components(graph):
        names |= members
    return names


def _cyclic_components(graph: Dependencies) -> list[tuple[list[str], set[str]]]:
    """Returns each strongly connected component that has a cycle: one such cycle, and all its members."""
    if not _has_cycle(graph):
        return []
    import networkx  # It is slow to import, and only a spec with a mistake needs it.

    nx: Any = networkx
    digraph = nx.DiGraph()
    for name, others in graph.items():
        digraph.add_edges_from((name, other) for other in others)
    rank = {name: position for position, name in enumerate(graph)}
    found: list[tuple[list[str], set[str]]] = []
    for members in nx.strongly_connected_components(digraph):
        first = min(members, key=lambda name: rank.get(name, 0))
        successors = [other for other in graph.get(first, ()) if other in members]
        if successors:
            found.append(([first, *nx.shortest_path(digraph, successors[0], first)], members))
    return sorted(found, key=lambda component: rank[component[0][0]])


def _has_cycle(graph: Dependencies) -> bool:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        return True
    return False


def format_cycle(cycle: list[str]) -> str:
    if len(cycle) > 20:
        cycle = [*cycle[:10], "...", *cycle[-9:]]
    return " -> ".join(cycle)
