"""Finds the marks of different people that mean the same thing."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.geometry import box_overlaps
from sherdlab_core.review.marks import Mark

_LEAST_LIKENESS = 0.15
_NEVER = 1e4
_POINT_REACH = (2, 6)


def boxes_of(marks: Sequence[Mark]) -> Pixels:
    starts = np.cumsum([0, *(len(mark.points) for mark in marks[:-1])])
    points = np.concatenate([mark.points for mark in marks])
    return np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])


def _nearness(points: Pixels, people: Pixels) -> Pixels:
    """From 1 to 0 over a reach that follows how closely these people click."""
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    nearest = np.concatenate([distances[people != person][:, people == person].min(axis=1) for person in set(people)])
    return np.asarray(1 - distances / np.clip(3 * np.median(nearest) if len(nearest) else 0, *_POINT_REACH)).clip(0)


def _same(values: Sequence[object]) -> Pixels:
    codes: dict[object, int] = {}
    coded = np.array([codes.setdefault(value, len(codes)) for value in values])
    return np.asarray(coded[:, None] == coded)


@lru_cache(8)
def _pairs(count: int) -> tuple[Pixels, ...]:
    return np.triu_indices(count, 1)


def grouped(marks: Sequence[Mark], people: Sequence[int]) -> list[list[int]]:
    """Indices of `marks`. No group holds two of one person."""
    if len(marks) < 2:
        return [[0]] * len(marks)
    # A quarter of a second that a run without review need not spend.
    from scipy.cluster.hierarchy import fcluster, linkage

    boxes, whose = boxes_of(marks), np.array(people)
    likeness = box_overlaps(boxes, boxes)
    if points := [index for index, mark in enumerate(marks) if mark.shape == "point"]:
        likeness[np.ix_(points, points)] = _nearness(boxes[points, :2], whose[points])
    # Of two marks on one spot, the one with the same label is the partner.
    distances = 1 - likeness * np.where(_same([next(iter(mark.answers.values()), "") for mark in marks]), 1, 0.8)
    distances[_same([mark.name or index for index, mark in enumerate(marks)])] = 0
    distances[~_same([(mark.shape, mark.layer) for mark in marks]) | (whose[:, None] == whose)] = _NEVER
    tree = linkage(distances[_pairs(len(marks))].clip(0), "average")
    groups: dict[int, list[int]] = {}
    for index, group in enumerate(fcluster(tree, 1 - _LEAST_LIKENESS, "distance").tolist()):
        groups.setdefault(group, []).append(index)
    return list(groups.values())
