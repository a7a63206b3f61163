"""OPTICS (Ankerst and colleagues 1999), and a rule for reading clusters off its reachability plot."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from sherdlab_core.analysis.finds.points import Column, Positions, distinct, neighbour_distances, spacing

_COMPACT_EVERY = 128
# A valley's floor must be denser than its rim by so many standard errors, and so many times.
_SIGMAS, _DENSER = 5.5, 3.5
# The edges of a trench look thin, and would make one cluster of an even scatter. A lone valley must be deeper.
_LONE = 1.5
# A concentration ends this far down from the ground round it to its floor, on a logarithmic scale.
_DEPTH = 0.4
# Under a rim this many times as high, thin ground is the cluster's own fringe, if it has at most this share of finds.
_RIM, _FRINGE = 1.4, 0.4
# A find whose neighbours are this many times as distant as is usual in its valley has only drained into it.
_REMOTE = 6


@dataclass(frozen=True, slots=True)
class Walk:
    order: Column
    reach: Column
    """By find, as `core` is. The first find of the walk has infinity."""
    core: Column


def walk(points: Positions, min_points: int) -> Walk:
    """scikit-learn's OPTICS makes the same walk, but with a neighbour query for each find it is too slow to repeat."""
    core, reach = neighbour_distances(points, min_points), np.empty(len(points))
    order = np.empty(len(points), int)
    waiting, places, offers = np.arange(len(points)), points.copy(), np.full(len(points), np.inf)
    for step in range(len(points)):
        if step % _COMPACT_EVERY == 0:
            left = np.isfinite(places[:, 0])
            waiting, places, offers = waiting[left], places[left], offers[left]
        best = offers.argmin()
        find = order[step] = waiting[best]
        reach[find] = offers[best]
        places[best, 0] = offers[best] = np.inf
        distances = cdist(points[find : find + 1], places)[0]
        np.minimum(offers, np.maximum(distances, core[find], out=distances), out=offers)
    return Walk(order, reach, core)


def _dimension(points: Positions) -> float:
    """Near 2 on a thin floor and 3 in a thick deposit: density goes with distance to this power."""
    places = distinct(points)
    if len(places) < 12:
        return points.shape[1]
    distances = KDTree(places).query(places, range(2, 12))[0]
    return float(np.clip(1 / np.log(distances[:, -1:] / distances[:, :-1]).mean(), 1, points.shape[1]))


@dataclass(slots=True)
class _Valley:
    start: int
    stop: int
    floor: float = np.inf
    """The reach at which it first held enough finds."""
    is_parted: bool = False
    rim: float = np.inf


def _deepest_valleys(heights: Column, min_points: int, contrast: float) -> list[_Valley]:
    """Floods the plot. Where two valleys meet and each is deep enough, they stay apart."""
    starting = [_Valley(at, at + 1) for at in range(len(heights))]
    ending, found = list(starting), []
    for at in (np.argsort(heights[1:], kind="stable") + 1).tolist():
        left, right, height = ending[at - 1], starting[at], heights[at]
        are_apart = all(side.is_parted or height > side.floor * contrast for side in (left, right))
        if are_apart:
            found += [replace(side, rim=height) for side in (left, right) if not side.is_parted]
        floor = min(left.floor, right.floor, height if right.stop - left.start >= min_points else np.inf)
        joined = _Valley(left.start, right.stop, floor, are_apart or left.is_parted or right.is_parted)
        starting[joined.start] = ending[joined.stop - 1] = joined
    return found or starting[:1]


def valleys(points: Positions, walked: Walk, min_points: int) -> Column:
    """Labels from 0, and -1 outside: each valley that is deeper than a random scatter would make it."""
    labels, dimension, least = np.full(len(points), -1), _dimension(points), spacing(points)
    heights, cores = np.maximum(walked.reach[walked.order], least), np.maximum(walked.core[walked.order], least)
    # The logarithm of a density that is counted from k neighbours has a standard error of 1 / sqrt(k).
    contrast = max(np.exp(_SIGMAS / np.sqrt(min_points)), _DENSER) ** (1 / dimension)
    found = _deepest_valleys(heights, min_points, contrast) if least else []
    for label, valley in enumerate(found):
        members = np.arange(valley.start, valley.stop)
        # Weighting each find by the room that it takes gives the density of the ground round the concentration.
        ground = np.quantile(cores[members], 0.5, weights=cores[members] ** dimension, method="inverted_cdf")
        if ground > valley.floor * contrast ** (_LONE if len(found) == 1 else 1):
            runs = np.split(members, np.flatnonzero(heights[members] > ground ** (1 - _DEPTH) * valley.floor**_DEPTH))
            peak = np.concatenate([run for run in runs if len(run) >= min_points])
            if len(found) == 1 or len(peak) < (1 - _FRINGE) * len(members) or valley.rim < ground * _RIM:
                members = peak
        elif len(found) == 1:
            continue
        labels[walked.order[members[cores[members] <= _REMOTE * np.median(cores[members])]]] = label
    return labels
