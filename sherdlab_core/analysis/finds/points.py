"""What a cloud of finds tells about itself: its spacing, its unit of length, its strays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from sherdlab_core.errors import SherdlabError

Positions = NDArray[Any]
"""(n, 3) as x, y and height, in the table's unit of length. Analyses also take (n, 2)."""
Column = NDArray[Any]
"""(n,), with one entry for each find."""

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
# What excavations are like: a typical length in metres, and its spread in powers of ten.
_TYPICAL_M, _SPREAD = np.array([0.05, 5, 0.8, 0.003]), np.array([0.6, 0.5, 0.5, 0.7])


def checked(points: ArrayLike) -> Positions:
    array = np.asarray(points, float)
    if array.ndim != 2 or array.shape[1] not in (2, 3) or not len(array) or not np.isfinite(array).all():
        raise SherdlabError("Points must be rows of two or three numbers. Leave out those that lack a coordinate.")
    return array


def distinct(points: Positions) -> Positions:
    """Finds from one sieve bucket share a position, which would make every distance between them zero."""
    return np.unique(points, axis=0)


def spanned(points: Positions) -> Positions:
    """The same cloud, less any direction in which it is flat."""
    centred = points - points.mean(axis=0)
    _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
    rank = int((spreads > spreads[0] * 1e-6).sum())
    return points if rank == points.shape[1] else centred @ axes[:rank].T


def neighbour_distances(points: Positions, nth: int) -> Column:
    """How far each find is from its nth nearest, counting itself as the first."""
    return np.asarray(KDTree(points).query(points, [min(nth, len(points))])[0][:, 0])


def spacing(points: Positions) -> float:
    return float(np.median(neighbour_distances(distinct(points), 2)))


def extents(points: Positions) -> Column:
    """The span of the central nine tenths on each axis."""
    return np.asarray(np.ptp(np.quantile(points, [0.05, 0.95], axis=0), axis=0))


def strays(points: Positions) -> Column:
    """Finds that have under three neighbours within the site's own breadth: mostly slips of the keyboard."""
    places, place_of = np.unique(points, axis=0, return_inverse=True)
    return np.asarray((neighbour_distances(places, 4) > np.linalg.norm(extents(places)))[place_of] & (len(places) > 20))


def likely_length_unit(points: Positions) -> str:
    """The unit in which spacing, breadth, depth and precision are most like those of an excavation."""
    rounded = (places for places in range(5) if (np.abs(points - points.round(places)) < 1e-7).mean() > 0.9)
    decimals = next(rounded, None)
    is_utm = np.median(np.abs(points[:, :2]), axis=0).max() > 1e6 and decimals not in (0, 1)
    if decimals == 3 or is_utm:
        return "m"
    spans = extents(points)
    lengths = np.array([spacing(points), spans[:2].max(), spans[2], 0 if decimals is None else 10.0**-decimals])
    known = lengths > 0
    return min(
        METRES,
        key=lambda unit: ((np.log10(lengths[known] * METRES[unit] / _TYPICAL_M[known]) / _SPREAD[known]) ** 2).sum(),
    )


def local_origin(points: Positions, breadths: float) -> Column:
    """A round offset for the axes on which the site lies some of its breadths from zero. Graphics lose UTM's digits."""
    centre, step = np.median(points, axis=0), 10.0 ** np.ceil(np.log10(max(extents(points).max(), 1)))
    return np.where(np.abs(centre) > breadths * step, np.round(centre / step * 10) * step / 10, 0)
