"""The cut through the wall as a solid shape, whether it was drawn black, hatched, stippled or empty."""

import cv2
import numpy as np

from sherdlab_core.analysis.shapes.walls import Wall
from sherdlab_core.arrays import Pixels

_USUAL_THICKNESS = 0.07
"""Of a wall, as a share of the vessel's greatest radius."""


def _depths(wall: Wall) -> Pixels:
    """How far inside the outer surface each pixel of the sectioned half lies, and 0 outside it."""
    half = wall.strokes[:, : round(wall.inner_end) + 1]
    height, width = half.shape
    xs, ys = wall.line.T
    under = np.arange(round(xs[-1]), width)
    floor = np.c_[under, height - 1 - half[::-1, under].argmax(axis=0)]
    has_base = len(under) and np.mean(half[round(0.75 * ys[-1]) :, under].any(axis=0)) > 0.95
    surface = np.r_[wall.line, floor if has_base else wall.line[-1:]]  # OpenCV draws no line of one point
    paper = cv2.polylines(np.ones_like(half), [surface.round().astype(np.int32)], False, (0,))
    is_inside = np.arange(width) >= np.interp(np.arange(height), ys, xs).round()[:, None]
    return np.asarray((cv2.distanceTransform(paper, cv2.DIST_L2, 3) + 1) * is_inside)


def _filled(wall: Wall, depths: Pixels) -> Pixels:
    """With ink in every cell of paper that lies within the wall."""
    strokes = wall.strokes[:, : depths.shape[1]]
    closed = cv2.morphologyEx(np.pad(strokes, 2), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    count, cells, boxes, _ = cv2.connectedComponentsWithStats(1 - closed, connectivity=4)
    is_wall = np.arange(count) != cells[0, 0]
    cells = cells[2:-2, 2:-2]
    if wall.axis:
        deepest = np.zeros(count, np.float32)
        np.maximum.at(deepest, cells.ravel().astype(int), depths.ravel())
        # Lines on the inside cut the vessel's hollow into strips, which end at the centre line.
        is_strip = (boxes[:, 0] + boxes[:, 2] > 0.95 * wall.axis) & (boxes[:, 3] < 0.7 * wall.height_px)
        is_wall &= (deepest < 0.6 * depths.max()) & ~is_strip
    is_wall[0] = True
    return np.asarray((is_wall[cells] & (depths > 0)).view(np.uint8))


def solid_section(wall: Wall, is_drawn: bool) -> Pixels:
    """Ones on zeros. A vessel that is shown only from outside gets a wall of the usual thickness."""
    depths = _depths(wall)
    if is_drawn:
        solid = _filled(wall, depths)
        # At each depth, the share that is solid. It falls below a half at the inner surface.
        layers = depths.astype(int).ravel()
        shares = np.bincount(layers, solid.ravel()) / np.maximum(np.bincount(layers), 1)
        thickness_px = int(np.argmax(np.r_[shares[2:], 0] < 0.5)) + 2
        side_px = max(1, round(0.45 * thickness_px)) | 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side_px, side_px))
        solid = cv2.morphologyEx(solid * (depths < 3 * thickness_px), cv2.MORPH_OPEN, disc, borderValue=0)
        count, pieces = cv2.connectedComponents(solid)
        contact = np.bincount(pieces[(depths <= 2) & (solid > 0)], minlength=count)
        if contact.any():
            return np.asarray((contact > 0.15 * contact.max())[pieces].view(np.uint8))
    return np.asarray(((depths > 0) & (depths <= max(2, _USUAL_THICKNESS * wall.radius_px))).view(np.uint8))
