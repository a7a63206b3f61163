"""Whether the clusters depend on where the sieved finds happened to be put."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import adjusted_rand_score

from sherdlab_core.analysis.finds.clusters import Clustering, Method, clustered
from sherdlab_core.analysis.finds.points import Column
from sherdlab_core.analysis.finds.site import Site


@dataclass(frozen=True, slots=True)
class Rerun:
    finds: int
    clusters: int
    ari: float
    overlaps: Column
    """For each of the site's clusters, its Jaccard index with the likest cluster of this run."""


@dataclass(frozen=True, slots=True)
class Stability:
    placements: list[Rerun]
    plotted_only: Rerun | None


def _compared(labels: Column, count: int, again: Clustering) -> Rerun:
    shared = np.zeros((count + 1, again.count + 1))
    np.add.at(shared, (labels, again.labels), 1)
    either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    overlaps = (shared / np.maximum(either, 1))[1:, 1:].max(axis=1, initial=0)
    return Rerun(len(labels), again.count, adjusted_rand_score(labels, again.labels), overlaps)


def stability(site: Site, found: Clustering, asked: Method, repeats: int, random: np.random.Generator) -> Stability:
    if not site.is_sieved.any():
        return Stability([], None)
    reruns = (clustered(site.placed_again(random), found.method) for _ in range(repeats))
    placements, plotted = [_compared(found.labels, found.count, again) for again in reruns], ~site.is_sieved
    if not plotted.any():
        return Stability(placements, None)
    # Fewer finds lie further apart, so the defaults are chosen afresh.
    return Stability(placements, _compared(found.labels[plotted], found.count, clustered(site.points[plotted], asked)))
