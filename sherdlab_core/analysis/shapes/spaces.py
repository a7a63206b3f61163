"""Embeddings of a whole collection, the nearest neighbours in them, and their UMAP."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from sherdlab_core.analysis.shapes.descriptors import BUILD
from sherdlab_core.arrays import Pixels

DIMENSIONS = 128
UMAP_NEIGHBOURS = 15
_COMMON = 0.005
"""A trend that holds more than this share of a collection's variance is damped."""


Nearest = list[list[tuple[int, float]]]
"""For each drawing, the index and the distance of its neighbours, the nearest first."""


def search(points: Pixels, count: int, queries: Pixels | None = None) -> tuple[Pixels, Pixels]:
    """The distances and the indices of the points nearest to each query. With no queries, to each other."""
    from sklearn.neighbors import NearestNeighbors  # comes with an extra

    index = NearestNeighbors(n_neighbors=min(count, len(points) - (queries is None)), algorithm="brute")
    distances, indices = index.fit(points.astype(float)).kneighbors(None if queries is None else queries.astype(float))
    return distances, indices


def nearest(points: Pixels, count: int, queries: Pixels | None = None) -> Nearest:
    distances, indices = search(points, count, queries)
    return [list(zip(*row, strict=True)) for row in zip(indices.tolist(), distances.round(5).tolist(), strict=True)]


@dataclass(frozen=True, slots=True)
class ShapeSpace:
    """Turns descriptors into embeddings, in which what is rare in the collection counts most.

    Else the few ways in which all vessels differ, such as open or closed, would drown the details that make a type.
    Only the build passes as it is, so that a like rim does not make a jar the parallel of a bowl.
    """

    middle: Pixels
    trends: Pixels
    damping: Pixels

    @classmethod
    def of(cls, descriptors: Pixels) -> Self:
        details = descriptors[:, :-BUILD]
        variances, trends = np.linalg.eigh(np.cov(details, rowvar=False))
        shares = variances[::-1].clip(0) / max(variances.sum(), 1e-12)
        # The sign of a trend is arbitrary, and would differ between machines.
        trends *= np.sign(trends[np.abs(trends).argmax(axis=0), np.arange(len(trends))])
        return cls(details.mean(axis=0), trends[:, ::-1], (1 + shares / _COMMON) ** -0.5)

    def embedded(self, descriptors: Pixels) -> Pixels:
        damped = (descriptors[:, :-BUILD] - self.middle) @ self.trends * self.damping
        damped /= np.linalg.norm(damped, axis=1, keepdims=True).clip(1e-6)
        return np.hstack([damped[:, : DIMENSIONS - BUILD], descriptors[:, -BUILD:]])


def umap_of(embeddings: Pixels, dimensions: int) -> Pixels:
    """Of so few drawings that all would be each other's neighbours, the principal components instead."""
    if len(embeddings) <= UMAP_NEIGHBOURS:
        directions, lengths, _ = np.linalg.svd(embeddings - embeddings.mean(axis=0), full_matrices=False)
        return np.pad(directions * lengths, ((0, 0), (0, dimensions)))[:, :dimensions]
    # Exact neighbours take less time than UMAP needs to compile its own search.
    distances, indices = search(embeddings, UMAP_NEIGHBOURS, embeddings)
    with warnings.catch_warnings(action="ignore"):
        from umap import UMAP  # slow to import

        # A map needs room for its thumbnails. Else the spacing is UMAP's own.
        spacing = {"min_dist": 0.6} if dimensions == 2 else {}
        umap = UMAP(UMAP_NEIGHBOURS, dimensions, random_state=0, precomputed_knn=(indices, distances), **spacing)
        return np.asarray(umap.fit_transform(embeddings))
