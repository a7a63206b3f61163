"""Whether the finds cluster at all, and into how many groups k-means would cut them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import calinski_harabasz_score, silhouette_score

from sherdlab_core.analysis.finds.optics import walk
from sherdlab_core.analysis.finds.points import Column, Positions, distinct, spanned

FEWEST, _SAMPLE, _VAT_SAMPLE = 30, 800, 150
_MOST_GROUPS, _GAP_REFERENCES = 10, 8


@dataclass(frozen=True, slots=True)
class Tendency:
    positions: int
    hopkins: float
    """0.5 for a random scatter, and near 1 for clusters."""
    hopkins_p: float
    duda_hart_p: float
    """Small where two groups describe the finds better than one."""
    curves: pd.DataFrame
    """By k: `within`, `silhouette`, `calinski_harabasz`, `gap`, `gap_error` and `hubert`."""
    best_k: dict[str, int]
    vat: Positions
    """Distances within a sample, ordered so that clusters are dark squares on the diagonal."""

    @property
    def is_clustered(self) -> bool:
        return self.hopkins_p < 0.01


def _scatter(points: Positions, count: int, random: np.random.Generator) -> Positions:
    """Even over the convex hull. The empty corners of a bounding box would make any sloping layer look clustered."""
    centre = points.mean(axis=0)
    facets = (points - centre)[ConvexHull(points - centre).simplices]
    volumes = np.abs(np.linalg.det(facets))  # of the cones from the centre
    chosen = random.choice(len(facets), count, p=volumes / volumes.sum())
    weights = random.dirichlet(np.ones(points.shape[1] + 1), count)[:, 1:]
    return np.asarray(centre + np.einsum("nv,nvd->nd", weights, facets[chosen]))


def _hopkins(points: Positions, random: np.random.Generator) -> tuple[float, float]:
    """The mean of twenty draws, judged by the wider distribution of one."""
    tree, probes, power = KDTree(points), min(len(points) // 10, 200), points.shape[1]
    empty = tree.query(_scatter(points, 20 * probes, random))[0] ** power
    between = tree.query(random.choice(points, 20 * probes), [2])[0] ** power
    hopkins = float(empty.sum() / (empty.sum() + between.sum()))
    return hopkins, float(stats.beta.sf(hopkins, probes, probes))


def _k_means(points: Positions, random: np.random.Generator) -> list[KMeans]:
    seed = int(random.integers(2**31))
    return [KMeans(k, n_init=2, random_state=seed).fit(points) for k in range(1, _MOST_GROUPS + 1)]


def _bend(rising: Column) -> int:
    """The k at which a curve from k = 1 stands furthest above its chord."""
    return int((rising - np.linspace(rising[0], rising[-1], len(rising))).argmax()) + 1


def tendency(points: Positions, random: np.random.Generator) -> Tendency | None:
    """`None` for too few positions, or for those on one line."""
    places = spanned(distinct(points))
    if len(places) < FEWEST or places.shape[1] < 2:
        return None
    sample = random.permutation(places)[:_SAMPLE]
    size, dimensions = sample.shape
    fits, distances = _k_means(sample, random), pdist(sample)
    square, within = squareform(distances), np.array([fit.inertia_ for fit in fits])
    scatters = (_scatter(places, size, random) for _ in range(_GAP_REFERENCES))
    expected = np.log([[fit.inertia_ for fit in _k_means(scatter, random)] for scatter in scatters])
    gap, gap_error = expected.mean(axis=0) - np.log(within), expected.std(axis=0) * np.sqrt(1 + 1 / _GAP_REFERENCES)
    hubert = np.array([0, *(np.corrcoef(distances, pdist(f.cluster_centers_[f.labels_]))[0, 1] for f in fits[1:])])
    silhouette = np.array([np.nan, *(silhouette_score(square, f.labels_, metric="precomputed") for f in fits[1:])])
    separation = np.array([np.nan, *(calinski_harabasz_score(sample, fit.labels_) for fit in fits[1:])])
    best_k = {
        "elbow": _bend(-within),
        "silhouette": int(np.nanargmax(silhouette)) + 1,
        "calinski_harabasz": int(np.nanargmax(separation)) + 1,
        # Tibshirani's rule: the first k that the next does not better by a standard error.
        "gap": int(np.append(gap[:-1] >= (gap - gap_error)[1:], True).argmax()) + 1,
        "hubert": _bend(hubert),
    }
    curves = {"within": within, "silhouette": silhouette, "calinski_harabasz": separation}
    curves |= {"gap": gap, "gap_error": gap_error, "hubert": hubert}
    error = np.sqrt(2 * (1 - 8 / (np.pi**2 * dimensions)) / (size * dimensions))
    duda_hart_p = float(stats.norm.sf((1 - 2 / (np.pi * dimensions) - within[1] / within[0]) / error))
    # With one neighbour, the walk of OPTICS is the minimum spanning tree that VAT follows from the furthest point.
    shown = np.argsort(-square[:_VAT_SAMPLE, :_VAT_SAMPLE].max(axis=1))
    shown = shown[walk(sample[shown], 1).order]
    table = pd.DataFrame(curves, index=pd.RangeIndex(1, _MOST_GROUPS + 1, name="k"))
    return Tendency(len(places), *_hopkins(places, random), duda_hart_p, table, best_k, square[np.ix_(shown, shown)])
