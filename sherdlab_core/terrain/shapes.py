"""Plain functions on shapes on the map."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from shapely import STRtree, affinity
from shapely.geometry.base import BaseGeometry

from sherdlab_core.terrain.grids import Bounds

_NEAR_M = 5
_SHARED_AREA = 0.2


def circle(x: float, y: float, radius_m: float) -> BaseGeometry:
    return shapely.Point(x, y).buffer(radius_m, quad_segs=8)


def circle_on(shape: BaseGeometry, radius_m: float) -> BaseGeometry:
    return circle(shape.centroid.x, shape.centroid.y, radius_m)


def ellipse_in(bounds: Bounds) -> BaseGeometry:
    west, south, east, north = bounds
    return affinity.scale(circle((west + east) / 2, (south + north) / 2, 1), (east - west) / 2, (north - south) / 2)


def radius_of(shape: BaseGeometry) -> float:
    """Of the circle with its area."""
    return math.sqrt(shape.area / math.pi)


def polygons_in(shape: BaseGeometry) -> list[shapely.Polygon]:
    return [part for part in shapely.get_parts(shapely.get_parts(shape)) if part.area > 0]


def groups_of(count: int, links: Iterable[Sequence[int]]) -> list[list[int]]:
    """The numbers below `count` that `links` join, directly or through others."""
    ends = np.array(list(links), int).reshape(-1, 2).T
    _, labels = connected_components(coo_array((np.ones(ends.shape[1]), ends), (count, count)), directed=False)
    groups: dict[int, list[int]] = {}
    for index, label in enumerate(labels.tolist()):
        groups.setdefault(label, []).append(index)
    return list(groups.values())


def meeting(
    first: Sequence[BaseGeometry], second: Sequence[BaseGeometry], within_m: float = 0
) -> list[tuple[int, int]]:
    """Each pair of indices whose shapes meet, or nearly."""
    pairs = STRtree(second).query(np.array(first, object), "dwithin", within_m)
    return sorted(zip(pairs[0].tolist(), pairs[1].tolist(), strict=True))


def shared(first: BaseGeometry, second: BaseGeometry) -> float:
    """The share of the smaller shape that lies in the other."""
    return first.intersection(second).area / max(min(first.area, second.area), 1e-9)


def same_places(first: Sequence[BaseGeometry], second: Sequence[BaseGeometry]) -> list[tuple[int, int]]:
    """Pairs of round things with centres within the smaller's radius, or 5 m. The nearest come first."""
    apart = {(a, b): first[a].centroid.distance(second[b].centroid) for a, b in meeting(first, second, _NEAR_M)}
    near = [(a, b) for a, b in apart if apart[a, b] <= max(_NEAR_M, min(radius_of(first[a]), radius_of(second[b])))]
    return sorted(near, key=apart.__getitem__)


def same_areas(first: Sequence[BaseGeometry], second: Sequence[BaseGeometry]) -> list[tuple[int, int]]:
    """Pairs of fields that share a fifth of the smaller. Those that share most come first."""
    pairs = [(a, b) for a, b in meeting(first, second) if shared(first[a], second[b]) >= _SHARED_AREA]
    return sorted(pairs, key=lambda pair: -first[pair[0]].intersection(second[pair[1]]).area)


def one_to_one(pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Earlier pairs choose first."""
    partners, taken = dict[int, int](), set[int]()
    for first, second in pairs:
        if first not in partners and second not in taken:
            partners[first] = second
            taken.add(second)
    return partners
