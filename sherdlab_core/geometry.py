"""Plain functions on outlines and boxes."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sherdlab_core.arrays import Box, Pixels, Points
from sherdlab_core.records import Outline


def box_of(outline: Outline, width_px: int, height_px: int) -> Box:
    """The pixels that an outline touches, within the page and never empty."""
    xs, ys = zip(*outline, strict=True)
    x0, y0 = min(max(0, math.floor(min(xs))), width_px - 1), min(max(0, math.floor(min(ys))), height_px - 1)
    return x0, y0, max(x0 + 1, min(width_px, math.ceil(max(xs)))), max(y0 + 1, min(height_px, math.ceil(max(ys))))


def grown(box: Sequence[float], by_px: float, shape: tuple[int, ...]) -> Box:
    x0, y0, x1, y1 = box
    return box_of(((x0 - by_px, y0 - by_px), (x1 + by_px, y1 + by_px)), shape[1], shape[0])


def box_round(boxes: Iterable[Sequence[int]]) -> Box:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def bounds_of(outline: Outline) -> tuple[float, float, float, float]:
    xs, ys = zip(*outline, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def distance_px(outline: Outline, point: tuple[float, float]) -> float:
    """Zero inside the outline."""
    return max(0, -cv2.pointPolygonTest(np.array(outline, np.float32), point, True))


def gaps_px(first: ArrayLike, second: ArrayLike) -> Pixels:
    """The distance between boxes, with a row for each of `first` and a column for each of `second`."""
    a, b = np.array(first, float).reshape(-1, 1, 4), np.array(second, float).reshape(1, -1, 4)
    return np.asarray(np.linalg.norm(np.maximum(a[..., :2] - b[..., 2:], b[..., :2] - a[..., 2:]).clip(0), axis=2))


def corners_of(box: Sequence[float]) -> Outline:
    x0, y0, x1, y1 = box
    return (x0, y0), (x1, y0), (x1, y1), (x0, y1)


def window(box: Box) -> tuple[slice, slice]:
    return slice(box[1], box[3]), slice(box[0], box[2])


def mask_of(outline: Outline, box: Box) -> Pixels:
    """255 inside the outline, for the pixels of `box`."""
    mask = np.zeros((box[3] - box[1], box[2] - box[0]), np.uint8)
    # Outlines run along pixel edges; OpenCV counts from pixel centres, here in sixteenths.
    corners = np.round((np.array(outline) - box[:2] - 0.5) * 16).astype(np.int32)
    return cv2.fillPoly(mask, [corners], (255,), shift=4)


def inside(ink: Pixels, outline: Outline) -> Pixels:
    """The outline's box of `ink`, blank outside the outline."""
    box = box_of(outline, ink.shape[1], ink.shape[0])
    return np.asarray(ink[window(box)] & mask_of(outline, box))


def outline_from(points: Points) -> Outline:
    return tuple((round(x, 1), round(y, 1)) for x, y in points.tolist())


def area_px(outline: Outline) -> float:
    return cv2.contourArea(np.array(outline, np.float32))


def overlap(first: Outline, second: Outline) -> float:
    """Intersection over union of the two convex hulls, which a crossed edge cannot upset."""
    hulls = [cv2.convexHull(np.array(outline, np.float32)) for outline in (first, second)]
    if min(map(len, hulls)) < 3:
        return 0
    shared, _ = cv2.intersectConvexConvex(hulls[0], hulls[1])
    return max(0, shared) / max(sum(map(cv2.contourArea, hulls)) - shared, 1)


def box_overlaps(first: ArrayLike, second: ArrayLike) -> Pixels:
    """Intersection over union, with a row for each of `first` and a column for each of `second`."""
    a, b = np.array(first, float).reshape(-1, 1, 4), np.array(second, float).reshape(1, -1, 4)
    across, down = (np.minimum(a[..., i + 2], b[..., i + 2]) - np.maximum(a[..., i], b[..., i]) for i in (0, 1))
    shared = np.maximum(across, 0) * np.maximum(down, 0)
    areas = [(boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1]) for boxes in (a, b)]
    return np.asarray(shared / np.maximum(areas[0] + areas[1] - shared, 1e-9))


def reading_order(outlines: Sequence[Outline]) -> list[int]:
    """Indices row by row from the top, each row from the left."""
    spans = [(min(y for _, y in outline), max(y for _, y in outline)) for outline in outlines]
    row_of, row, row_end = {}, 0, -math.inf
    for index in sorted(range(len(outlines)), key=spans.__getitem__):
        top, bottom = spans[index]
        if top > row_end:
            row, row_end = row + 1, top + 0.7 * (bottom - top)
        row_of[index] = row
    return sorted(row_of, key=lambda index: (row_of[index], min(outlines[index])))
