"""Order and cycles among things that depend on each other."""

from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

Dependencies = Mapping[str, Collection[str]]


def topological_order(graph: Dependencies) -> list[str]:
    """Each name after all that it depends on. The graph has no cycle."""
    return [name for name in TopologicalSorter(graph).static_order() if name in graph]


def longest_chains(graph: Dependencies) -> dict[str, int]:
    """For each name, how many names the longest chain of dependents has that starts with it."""
    chains = dict.fromkeys(graph, 1)
    for name in reversed(topological_order(graph)):
        for other in graph[name]:
            chains[other] = max(chains[other], chains[name] + 1)
    return chains


def find_cycles(graph: Dependencies) -> list[list[str]]:
    """For each tangle, the shortest way from its first name back to that name: `[a, b, a]`."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        return [way for way, _ in _tangles(graph)]
    return []


def names_on_cycles(graph: Dependencies) -> set[str]:
    """The names that lie on a cycle."""
    return {name for _, members in _tangles(graph) for name in members} if find_cycles(graph) else set()


def _tangles(graph: Dependencies) -> list[tuple[list[str], set[str]]]:
    import networkx

    nx: Any = networkx
    whole = nx.DiGraph([(name, other) for name, others in graph.items() for other in others])
    rank = {name: position for position, name in enumerate(graph)}
    found: list[tuple[list[str], set[str]]] = []
    for members in nx.strongly_connected_components(whole):
        first = min(members, key=lambda name: rank.get(name, 0))
        if onward := [other for other in graph.get(first, ()) if other in members]:
            found.append(([first, *nx.shortest_path(whole, onward[0], first)], members))
    return sorted(found, key=lambda tangle: rank[tangle[0][0]])


def format_cycle(cycle: list[str]) -> str:
    return " -> ".join(cycle if len(cycle) <= 20 else [*cycle[:10], "...", *cycle[-9:]])
