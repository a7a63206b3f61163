"""A vessel's shape as numbers, none of which depends on its size, its ornament or the draughtsman's habits."""

import cv2
import numpy as np

from sherdlab_core.analysis.shapes.sections import solid_section
from sherdlab_core.analysis.shapes.views import View
from sherdlab_core.analysis.shapes.walls import Wall, wall_of
from sherdlab_core.arrays import Pixels, Points

BUILD = 9
"""So many numbers at the end of a descriptor give the vessel's broad proportions."""
_UPPER_WALL_RADII = 1.25
"""How much of the wall, from the rim, a sherd and a whole vessel may have in common."""
_LIP_THICKNESSES = 4
_BIN_WIDTH = 0.7
"""In steps from one bin to the next. Bins overlap, so that a small change of shape is a small change of numbers."""


def _smoothed(points: Points, sigma: float, is_closed: bool = False) -> Points:
    reach = round(4 * sigma)
    padded = np.pad(points.astype(float), ((reach, reach), (0, 0)), "wrap" if is_closed else "edge")
    return np.asarray(cv2.GaussianBlur(padded, (1, 2 * reach + 1), 0, sigmaY=sigma)[reach:-reach])


def _bins(shares: Pixels, count: int) -> Pixels:
    """(len(shares), count): how much each value belongs to each of `count` places from 0 to 1."""
    return np.asarray(np.exp(-0.5 * ((shares[:, None] * (count - 1) - np.arange(count)) / _BIN_WIDTH) ** 2))


def _histogram(places: Pixels, directions: Pixels) -> Pixels:
    # The root keeps a long straight wall from outweighing a short bend.
    roots = np.sqrt(places.T @ directions).ravel()
    return np.asarray(roots / max(float(np.linalg.norm(roots)), 1e-9))


def _course(wall: Wall) -> tuple[Pixels, Pixels]:
    """Which way the outer surface leans along its length: from rim to end, and in its upper part."""
    line = _smoothed(wall.line, 1)
    run = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    even = np.stack([np.interp(np.linspace(0, run[-1], 129), run, values) for values in line.T], axis=1)
    leans = _bins(np.arctan2(*_smoothed(np.diff(even, axis=0), 1.5).T) / np.pi + 0.5, 13)
    along = np.linspace(0, 1, len(leans))
    upper = along * run[-1] / (_UPPER_WALL_RADII * wall.radius_px)
    return _histogram(_bins(along, 6), leans), _histogram(_bins(upper, 6), leans)


def _faces(section: Pixels) -> tuple[Pixels, Pixels]:
    """Which way the section's outline runs at each depth: over its whole height, and round the lip."""
    rings, _ = cv2.findContours(section, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    thickness_px = 2 * np.count_nonzero(section) / sum(map(len, rings))
    lines = [_smoothed(ring[:, 0], max(1.5, thickness_px / 6), is_closed=True) for ring in rings]
    steps = np.concatenate([np.roll(line, -1, axis=0) - line for line in lines])
    depths = np.concatenate(lines)[:, 1]
    depths -= depths.min()
    count = 24
    turns = np.arctan2(*steps.T)[:, None] - np.arange(count) * 2 * np.pi / count
    ways = np.hypot(*steps.T)[:, None] * np.exp((np.cos(turns) - 1) / (_BIN_WIDTH * 2 * np.pi / count) ** 2)
    whole, lip = depths / (depths.max() + 1), depths / (_LIP_THICKNESSES * thickness_px)
    return _histogram(_bins(whole, 7), ways), _histogram(_bins(lip, 5), ways)


def _radii(wall: Wall, line: Points, count: int = 24) -> Pixels:
    xs = np.interp(np.linspace(line[0, 1], line[-1, 1], 8 * count), line[:, 1], line[:, 0])
    return np.asarray((wall.inner_end - xs).reshape(count, -1).mean(axis=1) / wall.radius_px / np.sqrt(count))


def descriptor_of(view: View) -> Pixels:
    wall = wall_of((view.ink > 0).view(np.uint8), view.is_sectioned)
    course, upper_course = _course(wall)
    section, lip = _faces(solid_section(wall, view.is_sectioned))
    # Each with its weight in the squared distance.
    parts = (
        (upper_course, 1),
        (course, 0.7),
        (section, 1),
        (lip, 0.4),
        (_radii(wall, wall.line), 5),
        (_radii(wall, wall.reach), 3),
        (np.log([wall.height_px / wall.radius_px]), 0.2),
        # The build. Among sherds, whose height is an accident, it varies little.
        (_radii(wall, wall.line, BUILD - 1), 2.25),
        (np.log1p([wall.height_px / wall.radius_px]), 1),
    )
    return np.concatenate([part * weight**0.5 for part, weight in parts], dtype=np.float32)
