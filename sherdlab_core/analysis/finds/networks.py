"""Which values of the attributes share sectors more than chance would have them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sherdlab_core.analysis.finds.points import Column
from sherdlab_core.analysis.finds.site import parts
from sherdlab_core.errors import SherdlabError

FEWEST_FINDS, FEWEST_SECTORS = 5, 2
_SCORE_STEPS = np.arange(-5, 40, 0.01)
_PAIR = {"unit": str, "attribute_a": str, "value_a": str, "attribute_b": str, "value_b": str}
_PAIR_COUNTS = {"finds_a": int, "finds_b": int, "sectors": int, "weight": float, "expected": float, "score": float}
_NODE = ["unit", "threshold", "attribute", "value", "finds", "degree", "strength", "betweenness", "closeness"]


@dataclass(frozen=True, slots=True)
class LinkRule:
    thresholds: Sequence[float] = (46, 40)
    """Percentages."""
    fdr: float = 0.05
    permutations: int = 499

    def __post_init__(self) -> None:
        if not self.thresholds or not all(1 <= each <= 100 or each == 0 for each in self.thresholds):
            raise SherdlabError("A --threshold is a percentage from 1 to 100, such as 46, or 0 for none.")
        if not 0 < self.fdr <= 1:
            raise SherdlabError("--fdr lies above 0 and at most at 1, such as 0.05.")
        if not 99 <= self.permutations <= 9999:
            raise SherdlabError("--permutations must be from 99 to 9999.")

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


class _Unit:
    """One unit's finds, as a table of which find bears which value."""

    def __init__(self, attributes: pd.DataFrame, sector: Column, within_attribute: bool) -> None:
        bearers = {(name, value): f for name in attributes for value, f in parts(attributes[name].to_numpy()).items()}
        self.terms = np.array(list(bearers), object).reshape(-1, 2)
        bears = np.zeros((len(sector), len(bearers)), np.float32)
        for term, finds in enumerate(bearers.values()):
            bears[finds, term] = 1
        self._find, self._term = bears.nonzero()
        self.sector = np.unique(sector, return_inverse=True)[1]
        self._shape = (self.sector.max() + 1, len(bearers))
        self.finds = bears.sum(axis=0, dtype=float)
        a, b = np.triu_indices(len(bearers), 1)
        is_compared = within_attribute | (self.terms[a, 0] != self.terms[b, 0])
        self.a, self.b = a[is_compared], b[is_compared]
        self._both = (bears.T @ bears)[self.a, self.b]
        self._either = self.finds[self.a] + self.finds[self.b] - self._both

    def counts(self, sector: Column) -> NDArray[Any]:
        cells = sector[self._find] * self._shape[1] + self._term
        return np.bincount(cells, minlength=self._shape[0] * self._shape[1]).reshape(self._shape).astype(np.float32)

    def weights(self, sector: Column) -> Column:
        """Of the finds that bear either value, the share that lies in sectors with both. No find counts twice."""
        counts = self.counts(sector)
        beside = counts.T @ np.minimum(counts, 1)
        return np.asarray((beside[self.a, self.b] + beside[self.b, self.a] - self._both) / self._either)


def _tested(name: str, unit: _Unit, permutations: int, random: np.random.Generator) -> tuple[pd.DataFrame, Column]:
    """The unit's pairs, and how the scores of all its shuffles fall into steps."""
    a, b, weights = unit.a, unit.b, unit.weights(unit.sector)
    is_tested = np.minimum(unit.finds[a], unit.finds[b]) >= FEWEST_FINDS
    expected, score, by_chance = np.full(len(a), np.nan), np.full(len(a), np.nan), np.zeros(len(_SCORE_STEPS) + 1)
    if is_tested.any():
        # Whole finds change places, so values that merely describe the same objects gain nothing.
        draws = np.empty((permutations + 1, is_tested.sum()), np.float32)
        draws[0] = weights[is_tested]
        for draw in draws[1:]:
            draw[:] = unit.weights(random.permutation(unit.sector))[is_tested]
        expected[is_tested] = 100 * draws[1:].mean(axis=0)
        np.arcsin(np.sqrt(draws, out=draws), out=draws)  # evens out the long tails of rare pairs
        draws -= draws.mean(axis=0, dtype=float)
        draws /= np.maximum(draws.std(axis=0), 1e-4)
        score[is_tested] = draws[0]
        for draw in draws[1:]:
            by_chance += np.bincount(np.digitize(draw, _SCORE_STEPS), minlength=len(by_chance))
    present = np.minimum(unit.counts(unit.sector), 1)
    shared = (present.T @ present)[a, b]
    cells = name, *unit.terms[a].T, *unit.terms[b].T, unit.finds[a], unit.finds[b], shared, (100 * weights).round(9)
    return pd.DataFrame(dict(zip(_PAIR | _PAIR_COUNTS, (*cells, expected, score), strict=True))), by_chance


def _false_discovery_rates(scores: Column, by_chance: Column) -> Column:
    """How many scores this high a shuffle gives, over how many were seen.

    Pooling all pairs' shuffles reaches the small probabilities that tens of thousands of tests call for.
    """
    steps = np.digitize(scores, _SCORE_STEPS)
    seen = np.bincount(steps, minlength=len(by_chance))[::-1].cumsum()[::-1]
    return np.asarray(np.minimum.accumulate(np.minimum(by_chance[::-1].cumsum()[::-1] / np.maximum(seen, 1), 1))[steps])


def networks(
    attributes: pd.DataFrame, sector: Column, unit: Column, rule: LinkRule, random: np.random.Generator
) -> Networks:
    """Values of different attributes are compared. Where there is only one attribute, its own values are."""
    is_single, units = attributes.shape[1] == 1, parts(unit)
    tested = [
        _tested(name, _Unit(attributes.iloc[finds], sector[finds], is_single), rule.permutations, random)
        for name, finds in units.items()
    ]
    pairs = pd.concat([table for table, _ in tested], ignore_index=True).astype(_PAIR | _PAIR_COUNTS)
    # The one that is added stands for the arrangement that was seen, so that no rate is zero.
    by_chance = np.sum([steps for _, steps in tested], axis=0)
    by_chance[-1] += 1
    scores = pairs["score"].dropna()
    rates = _false_discovery_rates(scores.to_numpy(), by_chance / (rule.permutations + 1))
    pairs["q"] = pd.Series(rates, scores.index, float)
    pairs["is_significant"] = ((pairs["q"] <= rule.fdr) & (pairs["sectors"] >= FEWEST_SECTORS)) | (rule.fdr == 1)
    pairs["order"] = pairs["unit"].map({name: at for at, name in enumerate(units)})
    pairs = pairs[pairs["sectors"] > 0].sort_values(["order", "weight"], ascending=[True, False], ignore_index=True)
    sizes = np.array([len(parts(attributes[name].to_numpy())) for name in attributes], int)
    comparisons = (sizes.sum() ** 2 - (sizes.sum() if is_single else (sizes**2).sum())) // 2
    return Networks(pairs.drop(columns="order"), int(comparisons) * len(units), rule)
