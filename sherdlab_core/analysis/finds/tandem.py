"""What the attributes say of the spatial clusters: what marks each, and which to join or split."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import chdtrc
from scipy.stats import false_discovery_control, hypergeom

from sherdlab_core.analysis.finds.clusters import NOISE
from sherdlab_core.analysis.finds.points import Column, Positions
from sherdlab_core.analysis.finds.site import Site, parts

_FEWEST, _MOST_CLUSTERS = 30, 40
# Shares of one group's finds that would have to change their value to make it like the other.
ALIKE, UNLIKE = 0.15, 0.3
_CUTS = (0.2, 0.35, 0.5, 0.65, 0.8)


@dataclass(frozen=True, slots=True)
class Contrast:
    attribute: str
    difference: float
    p: float
    """After Bonferroni's correction."""
    values: tuple[str, str]
    """What each side has most in excess of the other."""


@dataclass(frozen=True, slots=True)
class Join:
    clusters: tuple[int, int]
    gap: float
    contrast: Contrast
    """The largest that there is."""


@dataclass(frozen=True, slots=True)
class Split:
    cluster: int
    axis: int
    """The one that the cut crosses most squarely."""
    low: Column
    high: Column
    """The finds on each side."""
    contrast: Contrast


class _Assemblages:
    def __init__(self, attributes: pd.DataFrame) -> None:
        self._coded = {name: pd.factorize(attributes[name].replace("", None)) for name in attributes.columns}

    def contrasts(self, a: Column, b: Column, tries: int = 1) -> list[Contrast]:
        """One chi-squared test for each attribute of which both sides have enough."""
        found = []
        for name, (codes, values) in self._coded.items():
            counts = np.array([np.bincount(codes[side] + 1, minlength=len(values) + 1)[1:] for side in (a, b)])
            sizes = counts.sum(axis=1, keepdims=True)
            if sizes.min() < _FEWEST // 2:
                continue
            excess = np.subtract(*(counts / sizes))
            is_rare = counts.sum(axis=0) * sizes.min() / sizes.sum() < 5
            counts = np.c_[counts[:, ~is_rare], counts[:, is_rare].sum(axis=1)]
            counts = counts[:, counts.any(axis=0)]
            expected = sizes * counts.sum(axis=0) / sizes.sum()
            p = chdtrc(max(counts.shape[1] - 1, 1), ((counts - expected) ** 2 / expected).sum())
            marks = values[excess.argmax()], values[excess.argmin()]
            found.append(Contrast(name, np.abs(excess).sum() / 2, min(p * tries * len(self._coded), 1), marks))
        return found


def _split(cluster: int, finds: Column, points: Positions, assemblages: _Assemblages, clusters: int) -> Split | None:
    """Tries planes across the cluster's own three axes."""
    centred, splits = points[finds] - points[finds].mean(axis=0), []
    for direction in np.linalg.svd(centred, full_matrices=False)[2]:
        axis = int(np.abs(direction).argmax())
        along = (centred @ direction * np.sign(direction[axis])).round(9)
        for cut in np.quantile(along, _CUTS):
            low, high = finds[along <= cut], finds[along > cut]
            contrasts = assemblages.contrasts(low, high, 3 * len(_CUTS) * clusters)
            splits += [Split(cluster, axis, low, high, c) for c in contrasts if c.p < 0.01 and c.difference >= UNLIKE]
    return min(splits, key=lambda split: (split.contrast.p, -split.contrast.difference), default=None)


def suggestions(site: Site, labels: Column) -> tuple[list[Join], list[Split]]:
    assemblages, points = _Assemblages(site.attributes), site.points
    members = {label: np.flatnonzero(labels == label) for label in range(1, min(labels.max(), _MOST_CLUSTERS) + 1)}
    members = {label: finds for label, finds in members.items() if len(finds) >= _FEWEST}
    splits = [s for label, f in members.items() if (s := _split(label, f, points, assemblages, len(members)))]
    whole = [label for label in members if label not in {split.cluster for split in splits}]
    trees = {label: KDTree(points[members[label]]) for label in whole}
    breadths = {label: 2 * np.sqrt(points[members[label]].var(axis=0).sum()) for label in whole}
    joins = []
    for a, b in combinations(whole, 2):
        gap = float(trees[a].query(points[members[b]])[0].min())
        contrasts = assemblages.contrasts(members[a], members[b]) if gap <= min(breadths[a], breadths[b]) else []
        if contrasts and all(each.p > 0.05 or each.difference < ALIKE for each in contrasts):
            joins.append(Join((a, b), gap, max(contrasts, key=lambda each: each.difference)))
    return joins, splits


def marks(attributes: pd.DataFrame, labels: Column) -> pd.DataFrame:
    """The values that are at least half again as common in a cluster as in the site, beyond chance."""
    rows = []
    for name in attributes:
        values = attributes[name].to_numpy()
        sizes = np.bincount(labels[values != ""], minlength=labels.max() + 1)
        for value, finds in parts(values).items():
            counts = np.bincount(labels[finds], minlength=len(sizes))
            tails = hypergeom.sf(counts - 1, sizes.sum(), len(finds), sizes)
            shares, usual = 100 * counts / np.maximum(sizes, 1), 100 * len(finds) / sizes.sum()
            rows += [(at, name, value, counts[at], shares[at], usual, tails[at]) for at in range(1, len(sizes))]
    table = pd.DataFrame(rows, columns=["cluster", "attribute", "value", "finds", "percent", "site_percent", "q"])
    table["q"] = false_discovery_control(table["q"].to_numpy(float).clip(0, 1))
    return table[(table["q"] < 0.01) & (table["percent"] >= 1.5 * table["site_percent"])].sort_values(["cluster", "q"])


def seats(site: Site, labels: Column, links: pd.DataFrame) -> "pd.Series[int]":
    """For each link, the cluster that holds over half of the finds that make it, or else noise."""
    found = pd.Series(NOISE, links.index)
    for unit, rows in links.groupby("unit"):
        here = site.unit == unit
        sector, label = site.sector[here], labels[here]
        bearers = {name: parts(site.attributes[name].to_numpy()[here]) for name in site.attributes}
        for at, link in zip(rows.index, rows.to_dict("records"), strict=True):
            a, b = (bearers[link[f"attribute_{end}"]][link[f"value_{end}"]] for end in "ab")
            either = np.union1d(a, b)
            counts = np.bincount(label[either[np.isin(sector[either], np.intersect1d(sector[a], sector[b]))]])
            found[at] = int(counts.argmax()) if 2 * counts.max() > counts.sum() else NOISE
    return found
