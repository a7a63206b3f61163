"""One shape from several people's shapes of the same thing."""

from collections.abc import Sequence

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels, Points
from sherdlab_core.review.marks import Shape

_RASTER_PX = 160
_TOLERANCE_PX = 0.7
_MOST_POINTS = 40


def _median(stack: Pixels, weights: Pixels) -> Points:
    """Weighted, along the first axis. An even split gives the middle."""
    order = stack.argsort(axis=0)
    values, below = np.take_along_axis(stack, order, 0), weights[order].cumsum(axis=0) / weights.sum()
    middle = np.stack([(below > 0.5 - 1e-6).argmax(axis=0), (below > 0.5 + 1e-6).argmax(axis=0)])
    return np.asarray(np.take_along_axis(values, middle, 0).mean(axis=0))


def _aligned(corners: Pixels, reference: Points) -> Pixels:
    """A turned rectangle may have been started at any of its corners."""
    rolled = corners[:, (np.arange(4)[:, None] + np.arange(4)) % 4]
    return np.asarray(rolled[np.arange(len(corners)), np.abs(rolled - reference).sum(axis=(2, 3)).argmin(axis=1)])


def _covered_by_half(outlines: Sequence[Points], weights: Pixels) -> Points | None:
    points = np.concatenate(outlines)
    low = points.min(axis=0)
    zoom = (_RASTER_PX - 4) / np.maximum(points.max(axis=0) - low, 1e-6)
    # OpenCV takes sixteenths of a pixel.
    corners = (((points - low) * zoom + 2) * 16).astype(np.int32)
    cover: Pixels = np.zeros((_RASTER_PX, _RASTER_PX), np.uint8)
    start = 0
    shares = (250 * weights / weights.sum()).astype(int).tolist()
    for outline, share in zip(outlines, shares, strict=True):
        cover += cv2.fillPoly(np.zeros_like(cover), [corners[start : start + len(outline)]], (share,), shift=4)
        start += len(outline)
    # A tie is kept: spare paper does less harm than a cut line.
    rings, _ = cv2.findContours((cover >= sum(shares) / 2).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not rings:
        return None
    ring, tolerance_px = max(rings, key=cv2.contourArea), _TOLERANCE_PX
    while len(simple := cv2.approxPolyDP(ring, tolerance_px, True)) > max(_MOST_POINTS, *map(len, outlines)):
        tolerance_px *= 1.4
    return np.asarray((simple[:, 0] - 2) / zoom + low) if len(simple) >= 3 else None


def fused(shape: Shape, shapes: Sequence[Points], weights: Pixels) -> Points:
    heaviest = shapes[int(weights.argmax())]
    if len(shapes) == 1:
        return heaviest
    if all(len(points) == len(heaviest) for points in shapes):
        stack = np.array(shapes)
        if shape == "rectangle":
            return _median(_aligned(stack, heaviest), weights)
        # Polygons that share points were edited from one prediction, and keep its points.
        if shape == "point" or (stack == heaviest).all(axis=2).mean(axis=1).min() > 0.25:
            return _median(stack, weights)
    covered = _covered_by_half(shapes, weights)
    return heaviest if covered is None else covered
