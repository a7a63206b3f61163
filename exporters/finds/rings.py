"""A network laid out on a circle, where no label can hide another."""

import math
from dataclasses import dataclass

import networkx as nx

from exporters.finds.colours import colour
from sherdlab_core.analysis.finds.study import Study

_MOST_RINGS, _MOST_LINKS, _MOST_NODES = 24, 200, 60


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    value: str
    degrees: float
    radius: float
    colour: str

    @property
    def place(self) -> tuple[float, float]:
        """On a circle of radius 100."""
        return round(100 * math.cos(math.radians(self.degrees)), 1), round(
            100 * math.sin(math.radians(self.degrees)), 1
        )


@dataclass(frozen=True, slots=True)
class Ring:
    unit: str
    nodes: list[Node]
    chords: list[tuple[Node, Node, dict[str, float]]]
    links: int
    centre: str


def _ring(unit: str, whole: "nx.Graph[str]", attributes: list[str]) -> Ring:
    graph: nx.Graph[str] = nx.Graph()
    for a, b, link in sorted(whole.edges(data=True), key=lambda edge: edge[2]["q"])[:_MOST_LINKS]:
        if len({*graph, a, b}) <= _MOST_NODES:
            graph.add_edge(a, b, **link)
    # Values that are linked stand side by side, with a gap before the next such group.
    groups = sorted(nx.community.greedy_modularity_communities(graph, weight="weight"), key=lambda g: (-len(g), min(g)))
    seats = [name for group in groups for name in (*sorted(group), None)]
    strengths = {name: node["strength"] for name, node in whole.nodes.items()}
    nodes = {
        name: Node(
            name,
            whole.nodes[name]["value"],
            360 * (at + 0.5) / len(seats) - 80,
            round(2 + min(4, 150 / len(seats) - 1) * math.sqrt(strengths[name] / max(strengths.values())), 1),
            colour(attributes.index(whole.nodes[name]["attribute"]) + 1),
        )
        for at, name in enumerate(seats)
        if name
    }
    chords = [(nodes[a], nodes[b], link) for a, b, link in graph.edges(data=True)]
    return Ring(unit, list(nodes.values()), chords, whole.number_of_edges(), max(strengths, key=strengths.__getitem__))


def rings(study: Study) -> list[Ring]:
    """The largest first."""
    graphs = sorted(study.networks.graphs().items(), key=lambda each: -each[1].number_of_edges())
    return [_ring(unit, graph, list(study.site.attributes.columns)) for unit, graph in graphs[:_MOST_RINGS]]
