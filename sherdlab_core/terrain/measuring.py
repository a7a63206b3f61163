"""An object's size and setting, from the heights round it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely

from sherdlab_core.arrays import Pixels
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.terrain.records import FIELD, Candidate
from sherdlab_core.terrain.relief import local_relief

_RING_M = (1.5, 5)
_MOST_CELLS = 400
_BANK_RADIUS_M = 20


@dataclass(frozen=True, slots=True)
class Measures:
    length_m: float
    width_m: float
    area_m2: float
    height_m: float | None = None
    """Above the plane through the ground round it. Of a field, its banks above its plots."""
    elevation_m: float | None = None
    slope_deg: float | None = None
    """Of the ground round it."""


def measured(candidate: Candidate, heights_on: Callable[[Grid], Pixels]) -> Measures:
    shape = candidate.shape
    corners = shapely.get_coordinates(shapely.oriented_envelope(shape))
    width_m, length_m = sorted(round(math.dist(*corners[side : side + 2]), 1) for side in (0, 1))
    around = shape.buffer(_RING_M[1])
    cell_m = max(0.5, length_m / _MOST_CELLS)
    grid = Grid.over(around.bounds, (cell_m, cell_m))
    heights = heights_on(grid)
    inside, ring = (grid.inside(part) & ~np.isnan(heights) for part in (shape, around - shape.buffer(_RING_M[0])))
    if not inside.any() or ring.sum() < 3:
        return Measures(length_m, width_m, round(shape.area))
    rows, columns = np.indices(heights.shape) * cell_m
    terms = np.stack([columns, rows, np.ones_like(rows)], axis=-1)
    plane = np.linalg.lstsq(terms[ring], heights[ring].astype(float))[0]
    if candidate.kind == FIELD:
        plots, banks = np.percentile(local_relief(heights, _BANK_RADIUS_M, grid.cell_m)[inside], (15, 95))
        height_m = banks - plots
    else:  # not the very highest cell, which may be a stump
        height_m = np.percentile((heights - terms @ plane)[inside], 99)
    slope_deg = math.degrees(math.atan(math.hypot(*plane[:2])))
    elevation_m = round(float(np.median(heights[inside])), 1)
    return Measures(length_m, width_m, round(shape.area), round(float(height_m), 2), elevation_m, round(slope_deg, 1))
