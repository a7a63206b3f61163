"""The four density methods behind one call, with their defaults taken from the finds."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from sklearn.cluster import DBSCAN, HDBSCAN, cluster_optics_dbscan

from sherdlab_core.analysis.finds.cdc import cdc
from sherdlab_core.analysis.finds.optics import valleys, walk
from sherdlab_core.analysis.finds.points import Column, Positions, distinct, neighbour_distances
from sherdlab_core.errors import SherdlabError

NOISE = 0
_CDC_RATIO = 0.7
_MOST_NEIGHBOUR_PAIRS = 10**8


@dataclass(frozen=True, slots=True)
class Method:
    """What is `None` is chosen from the finds."""

    name: str = "optics"
    eps: float | None = None
    min_points: int | None = None
    ratio: float | None = None

    def __post_init__(self) -> None:
        if self.name not in ("optics", "dbscan", "hdbscan", "cdc"):
            raise SherdlabError(f"There is no method {self.name!r}. Choose optics, dbscan, hdbscan or cdc.")
        if self.eps is not None and not (self.name in ("optics", "dbscan") and 0 < self.eps < math.inf):
            raise SherdlabError("--eps is a distance above 0, and only optics and dbscan take it.")
        if self.ratio is not None and not (self.name == "cdc" and 0 < self.ratio < 1):
            raise SherdlabError("--ratio lies between 0 and 1, and only cdc takes it.")
        if self.min_points is not None and not 2 <= self.min_points <= 1000:
            raise SherdlabError("--min-points must be from 2 to 1000.")

    def settled_for(self, points: Positions) -> "Method":
        min_points = self.min_points or int(np.clip(round(math.sqrt(len(points)) / 3), 8, 50))
        eps = self.eps or (_knee(points, min_points) if self.name == "dbscan" else None)
        return replace(
            self, eps=eps, min_points=min_points, ratio=self.ratio or (_CDC_RATIO if self.name == "cdc" else None)
        )


@dataclass(frozen=True, slots=True)
class Clustering:
    labels: Column
    """From 1, the largest first. 0 is noise, as in R."""
    method: Method
    """With the values that were used."""
    order: Column | None = None
    reach: Column | None = None
    """Of OPTICS: its plot is `reach[order]`."""

    @property
    def count(self) -> int:
        return int(self.labels.max())

    @property
    def noise(self) -> int:
        return int((self.labels == NOISE).sum())


def _knee(points: Positions, min_points: int) -> float:
    """Where the sorted distances to the nth neighbour sag furthest below their chord."""
    distances = np.sort(neighbour_distances(distinct(points), min_points))
    distances = distances[: math.ceil(0.98 * len(distances))]  # a few far finds would tilt the chord
    sag = np.linspace(distances[0], distances[-1], len(distances)) - distances
    return float(f"{distances[sag.argmax()]:.3g}") or 1.0


def _by_size(labels: Column) -> Column:
    found, first, sizes = np.unique(labels[labels >= 0], return_index=True, return_counts=True)
    numbers = np.full(labels.max() + 2, NOISE)
    numbers[found[np.lexsort([first, -sizes])]] = np.arange(1, len(found) + 1)
    return np.asarray(numbers[labels])


def _dbscan(points: Positions, eps: float, min_points: int) -> Column:
    tree = KDTree(points)
    if tree.count_neighbors(tree, eps) > _MOST_NEIGHBOUR_PAIRS:
        raise SherdlabError(f"Within {eps:g} the finds have too many neighbours to hold. Give a smaller --eps.")
    # The tree takes differences of coordinates. The other algorithm squares them, and so loses UTM's millimetres.
    return np.asarray(DBSCAN(eps, min_samples=min_points, algorithm="kd_tree").fit_predict(points))


def clustered(points: Positions, method: Method) -> Clustering:
    method = method.settled_for(points)
    assert method.min_points
    if len(points) < method.min_points:
        return Clustering(np.full(len(points), NOISE), method)
    if method.name == "optics":
        walked = walk(points, method.min_points)
        plot = {"reachability": walked.reach, "core_distances": walked.core, "ordering": walked.order}
        labels = (
            cluster_optics_dbscan(**plot, eps=method.eps) if method.eps else valleys(points, walked, method.min_points)
        )
        return Clustering(_by_size(labels), method, walked.order, walked.reach)
    if method.eps:
        labels = _dbscan(points, method.eps, method.min_points)
    elif method.ratio:
        labels = cdc(points, method.min_points, method.ratio)
    else:
        labels = HDBSCAN(method.min_points, algorithm="kd_tree", copy=True).fit_predict(points)
    return Clustering(_by_size(labels), method)
