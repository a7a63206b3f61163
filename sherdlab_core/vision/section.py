"""Traces the section of a drawing: the cut wall, be it solid, hatched or hollow."""

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels, Points
from sherdlab_core.vision.ink import grey_of

POINTS = 400
_FAINTEST_INK = 60
_WORKING_PX = 900
_BORDER_PX = 4


def _depth(mask: Pixels) -> Pixels:
    """How far each pixel is from the paper."""
    return cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_5)


def _contour(body: Pixels) -> Points:
    return max(cv2.findContours(body, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[:, 0]


def _first_runs(mask: Pixels) -> Pixels:
    """In each row, the stretch of ink that is farthest left."""
    starts = np.diff(mask, axis=1, prepend=np.uint8(0)) == 1
    return np.asarray((np.cumsum(starts, axis=1, dtype=np.uint16) == 1) & (mask > 0))


def _half_wall_px(mask: Pixels) -> float:
    """Half the usual thickness of what stands leftmost."""
    halves = (_depth(mask) * _first_runs(mask)).max(axis=1)
    return float(np.median(halves[halves > 0]))


def _half_line_px(mask: Pixels) -> float:
    """Half the thickness of the pen: that of the thinner part of all strokes."""
    depth = _depth(mask)
    return float(np.percentile(depth[(depth >= cv2.dilate(depth, np.ones((3, 3), np.uint8))) & (mask > 0)], 25))


def _axis(mask: Pixels) -> int | None:
    """The centre line, or the straight edge of the outer view: upright, with a wall and then paper on its left."""
    x, y, width, height = cv2.boundingRect(mask)
    rows = mask[y : y + height]
    cover, lefts = cv2.dilate(rows, np.ones((5, 3), np.uint8)).mean(axis=0), rows.argmax(axis=1)
    gap = max(6, width // 60)
    found = [
        column
        for column in range(x + max(gap, width // 4), x + width)
        if cover[column] > 0.75 >= cover[column - 1] and cover[column - gap] < 0.6
        if (lefts < column - 2 * gap).mean() > 0.75
    ]
    return min(found, key=lambda column: abs(column - x - width / 2)) + 1 if found else None


def _filled(mask: Pixels, deepest_px: float) -> Pixels:
    """With those enclosed spaces inked that lie wholly near the outside."""
    count, spaces = cv2.connectedComponents(1 - mask, connectivity=4)
    depth = _depth((spaces != spaces[0, 0]).view(np.uint8))
    stays_blank = np.bincount(spaces[(depth > deepest_px) | (depth == 0)], minlength=count) > 0
    return np.asarray(mask | ~stays_blank[np.asarray(spaces, int)])


def _wall(mask: Pixels) -> Pixels | None:
    """What is left of the leftmost body when the lines that join it are cut off."""
    wall_px, line_px = _half_wall_px(mask), _half_line_px(mask)
    radius_px = max(1.5, min(0.55 * wall_px, 2.5 * line_px), line_px + 1 if line_px + 1 < 0.85 * wall_px else 0)
    cores = (_depth(mask) > radius_px).view(np.uint8)
    opened: Pixels = mask & (_depth(1 - cores) <= radius_px + 1.5)
    count, bodies = cv2.connectedComponents(opened)
    rows = np.flatnonzero(opened.any(axis=1))
    if count == 1:
        return None
    leftmost = np.bincount(bodies[rows, opened.argmax(axis=1)[rows]])
    # Beside a short section, a taller view is leftmost in more rows. The section is still the first body to count.
    body = min(np.flatnonzero(leftmost >= 0.4 * leftmost.max()), key=lambda label: np.nonzero(bodies == label)[1].min())
    wall = np.asarray(bodies == body).view(np.uint8)
    whole = cv2.fillPoly(wall.copy(), [_contour(wall)], (1,))
    # A ring of ink round much paper is the outline of something else.
    return whole if whole.sum() < 2 * wall.sum() else None


def _is_a_wall(wall: Pixels, mask: Pixels, ink: Pixels) -> bool:
    """It spans much of the drawing, has little on its left, and is either inked in one flat tone or long and narrow."""
    x, y, width, height = cv2.boundingRect(wall)
    halves = (_depth(wall) * _first_runs(wall)).max(axis=1)[y : y + height]
    usual_px, thickest_px = float(np.median(halves)), float(_depth(wall).max())
    palest, darkest = np.percentile(ink[_depth(wall) > thickest_px / 3], [5, 95])
    is_flat = palest > max(_FAINTEST_INK, darkest - 16)
    is_narrow = thickest_px < min(0.18 * max(width, height), 4 * usual_px)
    is_plain = wall.sum() < 4 * usual_px * (width + height)
    is_outermost = height > 0.55 * cv2.boundingRect(mask)[3] and mask[:, :x].sum() < 0.3 * wall.sum()
    return bool(is_outermost and (is_flat or (is_narrow and is_plain)))


def _edge(wall: Pixels) -> Points:
    # With one more row and column, a contour runs along the pixels' edges and not through their centres.
    steps = _contour(cv2.dilate(wall, np.ones((2, 2), np.uint8)))
    return np.asarray(np.mean([np.roll(steps, shift, axis=0) for shift in range(-2, 3)], axis=0))


def _evenly(ring: Points) -> Points:
    """`POINTS` points at equal distances, anticlockwise from the top of the lip."""
    ring = np.roll(ring, -int(ring[:, 1].argmin()), axis=0)
    closed = np.vstack([ring, ring[:1]])
    along = np.concatenate([[0], np.hypot(*np.diff(closed, axis=0).T).cumsum()])
    stops = np.linspace(0, along[-1], POINTS, endpoint=False)
    return np.stack([np.interp(stops, along, values) for values in closed.T], axis=1)


def section_of(crop: Pixels) -> Points | None:
    """Its outline in pixels, or `None` if no section stands out. `crop` is mouth up and section left."""
    zoom = min(3, max(_WORKING_PX / max(crop.shape), min(1, 2 * _WORKING_PX / max(crop.shape))))
    ink: Pixels = cv2.resize(255 - grey_of(crop), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
    ink = np.pad(ink, _BORDER_PX)
    faint = (ink > _FAINTEST_INK).view(np.uint8)
    if faint.sum() < 50:
        return None
    # An edge lies half way between the paper and the section's own tone.
    tone = float(np.median(ink[_first_runs(faint)]))
    mask = (ink > max(_FAINTEST_INK, 0.5 * tone)).view(np.uint8)
    half_line_px, inked_px = _half_line_px(mask), mask.sum()
    if (axis := _axis(mask)) is not None:
        mask[:, axis + max(1, round(half_line_px)) :] = 0
    _, top, width, height = cv2.boundingRect(mask)
    opened = mask.copy()
    if axis is not None:  # so that a shallow vessel's inside is not taken for a hollow section
        opened[: top + height // 4, axis - 4 : axis - 2] = 0
    filled, half_wall_px = _filled(opened, 0.16 * max(width, height)), _half_wall_px(mask)
    # An outline may be bolder than the drawing's other lines, but it is thin beside what it encloses.
    is_outlined = half_wall_px < min(2.5 * half_line_px + 0.5, 0.6 * _half_wall_px(filled))
    for solid in (filled,) if is_outlined else (mask, filled):
        if (wall := _wall(solid)) is None:
            continue
        # Only a section that stands alone is no thicker than the drawing's thinnest strokes.
        is_body = _half_wall_px(wall) > 1.7 * half_line_px + 0.5 or wall.sum() > 0.8 * inked_px
        if is_body and _is_a_wall(wall, mask, ink):
            return _evenly((_edge(wall) - _BORDER_PX) / zoom)
    return None
