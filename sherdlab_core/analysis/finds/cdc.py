"""Clustering by direction centrality (Peng, Gui and colleagues 2022). A find with neighbours all round is inside."""

import math

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull, KDTree, QhullError
from scipy.spatial.distance import cdist
from sklearn.neighbors import BallTree

from sherdlab_core.analysis.finds.points import Column, Positions, spanned


def _facet_variance(directions: Positions) -> float:
    try:
        return float(np.abs(np.linalg.det(directions[ConvexHull(directions).simplices])).var())
    except QhullError:
        return np.inf  # all the neighbours lie in one plane


def _lopsidedness(points: Positions, neighbours: int) -> Column:
    # Rounded coordinates tie often. This tree breaks ties as it does in the authors' package.
    nearest = BallTree(points, leaf_size=30).query(points, neighbours + 1, return_distance=False)
    offsets = points[nearest[:, 1:]] - points[:, None]
    if points.shape[1] == 2:
        bearings = np.sort(np.arctan2(offsets[..., 1], offsets[..., 0]))
        return np.asarray(np.diff(bearings, append=bearings[:, :1] + 2 * np.pi).var(axis=1))
    return np.array([_facet_variance(each) for each in offsets / np.linalg.norm(offsets, axis=2, keepdims=True)])


def _joined(points: Positions, reach: Column) -> Column:
    """Each inner find that has no cluster yet joins all whose reach meets its own, and their clusters.

    The authors' code passes over those that have one. Doing the same gives its results, which turn on the order.
    """
    labels = np.full(len(points), -1)
    for find in range(len(points)):
        if labels[find] < 0:
            meets = cdist(points[find : find + 1], points)[0] <= reach[find] + reach
            labels[meets | np.isin(labels, labels[meets & (labels >= 0)])] = find
    return labels


def cdc(points: Positions, neighbours: int, ratio: float) -> Column:
    """`ratio` is the share of the finds that count as inside. Nothing is noise."""
    places = spanned(points[np.sort(np.unique(points, axis=0, return_index=True)[1])])
    place_of = pd.MultiIndex.from_arrays(list(points.T)).factorize()[0]
    labels = np.zeros(len(places), int)
    if places.shape[1] > 1:
        scores = _lopsidedness(places, min(neighbours, len(places) - 1))
        inner = scores < np.sort(scores)[min(math.ceil(ratio * len(scores)), len(scores) - 1)]
        if inner.any():
            joined = _joined(places[inner], KDTree(places[~inner]).query(places[inner])[0])
            labels = joined[KDTree(places[inner]).query(places)[1]]
    return np.asarray(labels[place_of])
