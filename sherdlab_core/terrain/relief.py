"""Visualisations of heights. NaN is nodata, in and out."""

import math

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels

CellSize = tuple[float, float]
"""Metres across and down."""
USUAL_RADIUS_M = 20


def radius_cells(radius_m: float, cell_m: CellSize) -> tuple[int, int]:
    return max(1, round(radius_m / cell_m[0])), max(1, round(radius_m / cell_m[1]))


def local_relief(heights_m: Pixels, radius_m: float, cell_m: CellSize = (1, 1)) -> Pixels:
    """Height less the mean of the known heights in a square round it. Edges repeat, as in RVT."""
    across, down = radius_cells(radius_m, cell_m)

    def mean(values: Pixels) -> Pixels:
        return cv2.blur(values, (2 * across + 1, 2 * down + 1), borderType=cv2.BORDER_REPLICATE)

    missing = np.isnan(heights_m)
    if not missing.any():
        return np.asarray(heights_m - mean(heights_m))
    known = mean((~missing).astype(np.float32))
    return np.asarray(heights_m - mean(np.where(missing, 0, heights_m)) / np.maximum(known, 1e-9))


def _rise(before: Pixels, here: Pixels, after: Pixels) -> Pixels:
    """A cell's own height stands in for a neighbour's that is missing."""
    return np.asarray(np.where(np.isnan(after), here, after) - np.where(np.isnan(before), here, before))


def hillshade(heights_m: Pixels, cell_m: CellSize, azimuth_deg: float = 315, elevation_deg: float = 35) -> Pixels:
    """From 0 in shadow to 1 where the ground faces the sun."""
    padded = np.pad(heights_m, 1, mode="edge")
    east = _rise(padded[1:-1, :-2], heights_m, padded[1:-1, 2:]) / (2 * cell_m[0])
    north = _rise(padded[2:, 1:-1], heights_m, padded[:-2, 1:-1]) / (2 * cell_m[1])
    azimuth, elevation = math.radians(azimuth_deg), math.radians(elevation_deg)
    facing = math.sin(elevation) - math.cos(elevation) * (east * math.sin(azimuth) + north * math.cos(azimuth))
    shade = np.maximum(facing / np.sqrt(1 + east**2 + north**2), 0)
    return np.where(np.isnan(heights_m), np.nan, shade)


def compressed(relief_m: Pixels) -> Pixels:
    """Linear within a decimetre and logarithmic beyond, so that a worn bank and a high mound both show.

    Three metres is about 4, and nodata is level ground.
    """
    return np.asarray(np.arcsinh(np.nan_to_num(relief_m) * 10), np.float32)


def expanded(values: Pixels) -> Pixels:
    """Undoes `compressed`."""
    return np.asarray(np.sinh(values) / 10)


def in_bands(relief_m: Pixels) -> Pixels:
    """What the network sees: (3, height, width), the relief and its detail at two finer scales.

    A low mound on a high ridge is lost in the first, and shows in the others.
    """
    level = np.nan_to_num(relief_m).astype(np.float32)
    details = (gain * (level - cv2.GaussianBlur(level, (0, 0), sigma)) for sigma, gain in ((4, 1.5), (1.4, 4)))
    return compressed(np.stack([0.5 * level, *details]))


def pictures(heights_m: Pixels, cell_m: CellSize) -> tuple[Pixels, Pixels]:
    """Local relief and hillshade for the eye, with one stretch everywhere. Nodata is black."""
    relief = 128 + 40 * compressed(local_relief(heights_m, USUAL_RADIUS_M, cell_m))
    # Doubled, since a worn barrow casts little shade.
    shade = 270 * hillshade(2 * heights_m, cell_m)
    first, second = (np.where(np.isnan(heights_m), 0, grey).clip(0, 255).astype(np.uint8) for grey in (relief, shade))
    return first, second


def resized(values: Pixels, width: int, height: int) -> Pixels:
    way = cv2.INTER_AREA if width < values.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(values, (width, height), interpolation=way)
