"""A drawing's height, width and rim diameter, in pixels, from its ink."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.geometry import inside, outline_from
from sherdlab_core.records import Drawing
from sherdlab_core.vision.tracing import TracedPage

MEASURES = ("rim_diameter_cm", "height_cm", "width_cm")


@dataclass(frozen=True, slots=True)
class Size:
    rim_diameter_px: float | None = None
    height_px: float | None = None
    width_px: float | None = None

    def in_cm(self, px_per_cm: float) -> dict[str, str]:
        lengths = zip(MEASURES, (self.rim_diameter_px, self.height_px, self.width_px), strict=True)
        return {name: f"{length_px / px_per_cm:.1f}" for name, length_px in lengths if length_px}


def _cropped(inked: Pixels) -> Pixels:
    x, y, width, height = cv2.boundingRect(inked)
    return inked[y : y + height, x : x + width]


def _without_specks(inked: Pixels) -> Pixels:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(inked)
    kept = stats[:, 2:4].max(axis=1) > max(3, 0.012 * max(inked.shape))
    kept[0] = False
    return _cropped(kept[labels].view(np.uint8))


def _levelled(inked: Pixels) -> Pixels:
    """Turned by the little that a scan is askew, if there is a rim line to show it."""
    xs = np.flatnonzero(inked.any(axis=0))
    tops = inked.argmax(axis=0)[xs]
    slopes = sorted(np.linspace(-0.04, 0.04, 33), key=abs)
    level = [
        np.convolve(np.bincount((tops - slope * xs + 0.04 * xs[-1]).astype(int)), [1, 1]).max() for slope in slopes
    ]
    if max(level) < 0.3 * inked.shape[1] or max(level) < 1.1 * level[0]:
        return inked
    padded = np.pad(inked * np.uint8(255), max(inked.shape) // 20)
    turn = cv2.getRotationMatrix2D(
        (padded.shape[1] / 2, len(padded) / 2), math.degrees(slopes[int(np.argmax(level))]), 1
    )
    return _cropped((cv2.warpAffine(padded, turn, padded.shape[::-1]) > 60).view(np.uint8))


def _runs(flags: Pixels) -> Pixels:
    """The start and end of each stretch of set flags."""
    return np.flatnonzero(np.diff(flags.astype(bool), prepend=False, append=False)).reshape(-1, 2)


def _rim_row(inked: Pixels) -> int | None:
    """The highest long level line. A handle may rise above it, but not the wall."""
    upper = cv2.dilate(inked[: max(3, len(inked) // 2)], np.ones((3, 1), np.uint8))
    level = cv2.morphologyEx(upper, cv2.MORPH_OPEN, np.ones((1, max(5, inked.shape[1] // 9) | 1), np.uint8)).any(axis=1)
    row = int(level.argmax())
    is_on_wall = row > max(2, len(inked) / 8) and inked[: row - 2].any(axis=0).mean() > 0.3
    return row if level.any() and not is_on_wall else None


def _axes(wall: Pixels) -> list[tuple[float, bool]]:
    """Each straight upright line or edge with blank paper on its left: its x, and whether it is blank on its right."""
    upright = cv2.dilate(wall, np.ones((3, 2), np.uint8)).mean(axis=0) > 0.8
    return [
        (min((start + end) / 2, start + 1.5), end - start < 7 and wall[:, end + 1 : end + 5].sum() < len(wall))
        for start, end in _runs(upright)
        if start > 6 and wall[:, start - 6 : start - 1].mean() < 0.6
    ]


def _size(inked: Pixels, classes: Mapping[str, str]) -> Size:
    """`inked` is mouth up and section left."""
    (height, width), rim_row = inked.shape, _rim_row(inked)
    has_section, is_whole = classes.get("rotation") in ("LEFT", "RIGHT"), classes.get("type") == "ENT"
    lip_px = max(4, round(min(0.03 * width, 0.25 * height)))
    lips, below = inked[rim_row or 0 :][:lip_px], inked[(rim_row or 0) + lip_px :]
    wall = below[: max(4, round(0.45 * len(below)))]
    if not lips.any() or not wall.any() or width < 16:
        return Size(None, height, None if has_section else width)
    left, right = np.flatnonzero(lips.any(axis=0))[[0, -1]] + (0, 1)
    line = lips[:, left:right].any(axis=0)
    # A dashed line marks the top of a wall sherd, whose rim is lost.
    pieces = _runs(lips[: max(4, lip_px // 2)].max(axis=0))[1:]
    dashes = sum(
        3 < end - start < 0.1 * (right - left) and lips[:, start:end].max(axis=1).sum() < 6 for start, end in pieces
    )
    has_rim = (
        rim_row is not None
        and line.mean() > 0.7
        and (is_whole or not (dashes > 1 or len(pieces) > (2 if dashes else 6)))
    )
    rows = wall[wall.any(axis=1)]
    far_px = width - rows[:, ::-1].argmax(axis=1)
    slack_px, middle = max(2.5, 0.033 * (right - left)), (left + right) / 2
    symmetry = (np.abs((rows.argmax(axis=1) + far_px) / 2 - middle) < slack_px).mean()
    if not has_section:
        return Size(right - left if has_rim and is_whole else None, height, width)
    axes = _axes(wall)
    for axis, is_line in sorted(axes, key=lambda entry: abs(entry[0] - middle)):
        # The edge of a sherd that is drawn beside its section is no axis, though it may be straight.
        if abs(axis - middle) < 2 * slack_px and (is_line or symmetry > 0.7 or is_whole):
            # The section's lip is drawn with more care than the far one.
            return Size(2 * (axis - left) if has_rim else None, height, width)
    if axes and axes[-1][1] and axes[-1][0] > width - slack_px - 2:  # only the section's half is drawn
        return Size(2 * (axes[-1][0] - left) if has_rim else None, height, 2 * axes[-1][0])
    has_far_wall = (
        line.mean() > 0.9 and rows[np.arange(len(rows))[:, None], far_px[:, None] - range(6, 14)].mean() < 0.1
    )
    # Straight sides may mirror each other by chance, but not walls that curve far.
    mirrors_a_curve = symmetry > 0.95 and line.mean() > 0.9 and np.ptp(far_px) > 4 * slack_px
    if symmetry > 0.7 and (is_whole or has_far_wall or mirrors_a_curve):
        return Size(right - left if has_rim else None, height, width)
    return Size(None, height, None)


def size_of(page: TracedPage, drawing: Drawing) -> Size:
    inked = inside(page.strokes.inked.view(np.uint8), outline_from(drawing.outline * page.zooms))
    if drawing.classes.get("position") == "BOTTOM":
        inked = cv2.flip(inked, 0)
    inked = _without_specks(cv2.flip(inked, 1) if drawing.classes.get("rotation") == "RIGHT" else inked)
    if min(inked.shape) < 6:
        return Size()
    size = _size(_levelled(inked), drawing.classes)
    # Traced ink is about a pixel wider than it was printed.
    lengths = (size.rim_diameter_px, size.height_px, size.width_px)
    return Size(*(round(float((length - 1) / page.zooms[0]), 1) if length else None for length in lengths))
