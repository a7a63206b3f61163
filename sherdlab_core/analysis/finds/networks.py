"""Which values of the attributes share sectors more than chance would have them."""

from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, hypergeom

from sherdlab_core.analysis.finds.points import Column
from sherdlab_core.analysis.finds.site import parts
from sherdlab_core.errors import SherdlabError

FEWEST_FINDS, FEWEST_SECTORS = 5, 2
_PAIR: dict[str, type] = {"unit": str, "attribute_a": str, "value_a": str, "attribute_b": str, "value_b": str}
_PAIR |= {"finds_a": int, "finds_b": int, "sectors": int, "weight": float, "expected": float, "p": float}
_NODE = ["unit", "threshold", "attribute", "value", "finds", "degree", "strength", "betweenness", "closeness"]


@dataclass(frozen=True, slots=True)
class LinkRule:
    thresholds: Sequence[float] = (46, 40)
    """Percentages."""
    fdr: float = 0.05

    def __post_init__(self) -> None:
        if not self.thresholds or not all(1 <= each <= 100 or each == 0 for each in self.thresholds):
            raise SherdlabError("A --threshold is a percentage from 1 to 100, such as 46, or 0 for none.")
        if not 0 < self.fdr <= 1:
            raise SherdlabError("--fdr lies above 0 and at most at 1, such as 0.05.")

    @property
    def descending(self) -> list[float]:
        return sorted(set(self.thresholds), reverse=True)


@dataclass(frozen=True, slots=True)
class Networks:
    pairs: pd.DataFrame
    """Each pair of values that shares a sector in a unit. `q` is empty where a value is too rare to test."""
    comparisons: int
    """All pairs of the site's values, times its units."""
    rule: LinkRule

    def links(self, threshold: float | None = None) -> pd.DataFrame:
        """The pairs that pass the test and the threshold, which is at first the lowest of the rule."""
        least = min(self.rule.thresholds) if threshold is None else threshold
        return self.pairs[self.pairs["is_significant"] & (self.pairs["weight"] >= least)]

    def graphs(self, threshold: float | None = None) -> dict[str, "nx.Graph[str]"]:
        """For each unit that has a link."""
        links = self.links(threshold)
        return {str(unit): _graph(rows) for unit, rows in links.groupby("unit", sort=False)}

    def centralities(self) -> pd.DataFrame:
        nodes = [
            {"unit": unit, "threshold": threshold, **node}
            for threshold in self.rule.descending
            for unit, graph in self.graphs(threshold).items()
            for node in sorted(graph.nodes.values(), key=lambda node: -node["strength"])
        ]
        return pd.DataFrame(nodes, columns=_NODE)


def _graph(links: pd.DataFrame) -> "nx.Graph[str]":
    graph: nx.Graph[str] = nx.Graph()
    for link in links.to_dict("records"):
        a, b = (f"{link[f'attribute_{end}']}: {link[f'value_{end}']}" for end in "ab")
        for node, end in ((a, "a"), (b, "b")):
            graph.add_node(node, **{key: link[f"{key}_{end}"] for key in ("attribute", "value", "finds")})
        graph.add_edge(a, b, **{key: link[key] for key in ("weight", "expected", "sectors", "q")})
    nx.set_node_attributes(graph, dict(graph.degree), "degree")
    nx.set_node_attributes(graph, dict(graph.degree(weight="weight")), "strength")
    nx.set_node_attributes(graph, nx.betweenness_centrality(graph), "betweenness")
    nx.set_node_attributes(graph, nx.closeness_centrality(graph), "closeness")
    return graph


def _pairs(unit: str, attributes: pd.DataFrame, sector: Column) -> pd.DataFrame:
    """The weight of each pair of values in one unit, and the chance of such company if either were shuffled.

    One value's finds stay in place, and the other's take any of the remaining places. How many of them then share a
    sector with the first is hypergeometric, so the permutation test is exact with no draws. It must pass both ways:
    a shuffle of all the finds would link a value that lies in a heap to whatever happens to lie there too.
    """
    bearers = {(name, value): f for name in attributes for value, f in parts(attributes[name].to_numpy()).items()}
    terms, sector = np.array(list(bearers), object).reshape(-1, 2), np.unique(sector, return_inverse=True)[1]
    bears, counts = np.zeros((len(sector), len(terms)), np.float32), np.zeros((sector.max() + 1, len(terms)))
    for term, members in enumerate(bearers.values()):
        bears[members, term], counts[:, term] = 1, np.bincount(sector[members], minlength=len(counts))
    finds, present, both = counts.sum(axis=0), np.minimum(counts, 1), bears.T @ bears
    a, b = np.triu_indices(len(terms), 1)
    is_compared = (terms[a, 0] != terms[b, 0]) | (attributes.shape[1] == 1)
    a, b = a[is_compared], b[is_compared]
    fixed, moved, both = np.array([a, b]), np.array([b, a]), both[a, b]
    # A find that bears both values is no evidence of company, and stays in place.
    beside, movers = (present.T @ counts)[fixed, moved] - both, finds[moved] - both
    places, places_beside = np.maximum(len(sector) - finds[fixed], 1), (np.bincount(sector) @ present - finds)[fixed]
    either, is_tested = finds[a] + finds[b] - both, finds[fixed].min(axis=0) >= FEWEST_FINDS
    p = np.full(len(a), np.nan)
    p[is_tested] = hypergeom.sf(*(each[:, is_tested] for each in (beside - 1, places, places_beside, movers))).max(
        axis=0
    )
    weight, expected = (100 * (each.sum(axis=0) + both) / either for each in (beside, movers * places_beside / places))
    cells = unit, *terms[a].T, *terms[b].T, finds[a], finds[b], (present.T @ present)[a, b], weight, expected, p
    return (
        pd.DataFrame(dict(zip(_PAIR, cells, strict=True)))
        .astype(_PAIR)
        .sort_values("weight", ascending=False, kind="stable")
    )


def networks(attributes: pd.DataFrame, sector: Column, unit: Column, rule: LinkRule) -> Networks:
    """Values of different attributes are compared. Where there is only one attribute, its own values are."""
    units = parts(unit)
    pairs = pd.concat([_pairs(name, attributes.iloc[f], sector[f]) for name, f in units.items()], ignore_index=True)
    tested = pairs["p"].dropna()
    pairs["q"] = pd.Series(false_discovery_control(tested.to_numpy().clip(0, 1)), tested.index, float)
    pairs["is_significant"] = ((pairs["q"] <= rule.fdr) & (pairs["sectors"] >= FEWEST_SECTORS)) | (rule.fdr == 1)
    sizes = np.array([len(parts(attributes[name].to_numpy())) for name in attributes], int)
    comparisons = (sizes.sum() ** 2 - (sizes.sum() if len(sizes) == 1 else (sizes**2).sum())) // 2
    return Networks(pairs[pairs["sectors"] > 0].reset_index(drop=True), int(comparisons) * len(units), rule)
