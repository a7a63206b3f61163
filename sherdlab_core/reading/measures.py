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


def _axes(inked: Pixels, rim_row: int, band_px: int) -> Pixels:
    """The x of each straight upright line that hangs from the rim and has blank paper on its left."""
    below = inked[rim_row + band_px :][: max(4, round(0.45 * (len(inked) - rim_row - band_px)))]
    if len(below) < 4:
        return np.zeros(0)
    upright = cv2.dilate(below, np.ones((3, 2), np.uint8)).mean(axis=0) > 0.8
    starts, ends = np.flatnonzero(np.diff(upright, prepend=False, append=False)).reshape(-1, 2).T
    clear = [start > 6 and below[:, start - 6 : start - 1].mean() < 0.6 for start in starts]
    return np.asarray(np.minimum((starts + ends) / 2, starts + 1.5)[clear])


def _size(inked: Pixels, classes: Mapping[str, str]) -> Size:
    """`inked` is mouth up and section left."""
    height, width = inked.shape
    has_section = classes.get("rotation") in ("LEFT", "RIGHT")
    # The rim line is the highest long level line. A handle may rise above it.
    upper = cv2.dilate(inked[: max(3, height // 4)], np.ones((3, 1), np.uint8))
    level = cv2.morphologyEx(upper, cv2.MORPH_OPEN, np.ones((1, max(5, width // 9) | 1), np.uint8))
    rim_row = int(level.any(axis=1).argmax())
    band_px = max(4, round(min(0.03 * width, 0.25 * height)))
    lips = cv2.morphologyEx(
        inked[rim_row : rim_row + band_px].max(axis=0)[None], cv2.MORPH_CLOSE, np.ones((1, 1), np.uint8)
    )[0]
    left, right = np.flatnonzero(lips)[[0, -1]] + (0, 1) if lips.any() else (0, width)
    line = upper[rim_row : rim_row + max(3, band_px // 2)].any(axis=0)[left:right]
    has_rim = level.any() and line.mean() > 0.7
    axes = _axes(inked, rim_row, band_px) if has_section else np.zeros(0)
    wall = inked[rim_row + band_px :][: max(3, round(0.3 * height))]
    wall = wall[wall.any(axis=1)]
    middles = (wall.argmax(axis=1) + width - wall[:, ::-1].argmax(axis=1)) / 2
    slack_px, middle = max(2.5, 0.025 * (right - left)), (left + right) / 2
    central = axes[np.abs(axes - middle) < 2 * slack_px]
    if len(central):
        # The section's lip is drawn with more care than the far one.
        axis = central[np.abs(central - middle).argmin()]
        return Size(2 * (axis - left) if has_rim else None, height, width)
    if len(axes) and axes[-1] > width - slack_px - 2 and inked[rim_row + band_px :, width // 2 : -8].mean() < 0.15:
        return Size(2 * (axes[-1] - left) if has_rim else None, height, 2 * axes[-1])
    is_symmetric = len(middles) > 0 and (np.abs(middles - middle) < slack_px).mean() > 0.7
    is_whole = classes.get("type") == "ENT"
    if has_rim and (is_symmetric or is_whole) and (is_whole or (has_section and line.mean() > 0.88)):
        return Size(
            right - left if is_symmetric or not has_section else None,
            height,
            width if is_symmetric or not has_section else None,
        )
    # A section and a view side by side have no width of their own.
    return Size(None, height, width if is_symmetric or not has_section else None)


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
