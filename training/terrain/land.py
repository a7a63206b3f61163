"""A square of simulated ground, with one cell to the metre, and the tools that shape it."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels, Points
from training.generator.chance import Chance

_NOISE_PX = 1024


@cache
def _noise(octave: int) -> Pixels:
    """Smooth over `2 ** octave` cells, with unit spread, and seamless when tiled."""
    white = np.random.default_rng(octave).standard_normal((_NOISE_PX, _NOISE_PX))
    frequencies = np.fft.fftfreq(_NOISE_PX)[:, None] ** 2 + np.fft.rfftfreq(_NOISE_PX) ** 2
    smooth = np.fft.irfft2(np.fft.rfft2(white) * np.exp(-5 * 4**octave * frequencies))
    return np.asarray(smooth / smooth.std(), np.float32)


def ramp(values: Pixels, low: float, high: float) -> Pixels:
    """Rises smoothly from 0 at `low` to 1 at `high`."""
    share = np.clip((values - low) / (high - low), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def bell(distances: Pixels, width: float) -> Pixels:
    return np.asarray(np.exp(-np.minimum((distances / width) ** 2, 30)))


def blurred(values: Pixels, sigma_m: float) -> Pixels:
    return cv2.GaussianBlur(values, (0, 0), sigma_m)


@dataclass(frozen=True, slots=True)
class Spot:
    """The cells round a point, with their metres from it along and across some direction."""

    cells: tuple[slice, slice]
    along: Pixels
    across: Pixels

    def distance(self, along_m: float = 0, across_m: float = 0) -> Pixels:
        return np.asarray(np.hypot(self.along - along_m, self.across - across_m))


class Land:
    def __init__(self, chance: Chance, side_m: int) -> None:
        self.chance, self.side_m = chance, side_m
        self.heights: Pixels = np.zeros((side_m, side_m), np.float32)
        self.missing = np.zeros((side_m, side_m), bool)
        self.spanned = np.zeros((side_m, side_m), bool)
        """Where the laser reached no ground, and heights are interpolated."""

    def window_on(self, source: Pixels, zoom: float, stretch: float = 1, side_m: int | None = None) -> Pixels:
        """Any part of `source`, turned any way."""
        chance, side_m = self.chance, side_m or self.side_m
        angle, mirror = chance.uniform(0, math.tau), chance.choice((-1, 1))
        cos, sin = math.cos(angle) / zoom, math.sin(angle) / zoom
        turn = np.array([[cos / stretch, sin / stretch], [-sin * mirror, cos * mirror]])
        room = [max(0, side / 2 - 0.15 * side_m / zoom) for side in source.shape[::-1]]
        centre = np.array(source.shape[::-1]) / 2 + [chance.uniform(-reach, reach) for reach in room]
        matrix = np.column_stack([turn, centre - turn @ (side_m / 2, side_m / 2)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source, matrix, (side_m, side_m), flags=flags, borderMode=cv2.BORDER_REFLECT_101)

    def noise(self, grain_m: float, stretch: float = 1, side_m: int | None = None) -> Pixels:
        """With unit spread. Its bumps are about twice `grain_m` across."""
        octave = min(6, max(0, round(math.log2(grain_m))))
        return self.window_on(_noise(octave), grain_m / 2**octave, stretch, side_m)

    def noise_on(self, spot: Spot, grain_m: float) -> Pixels:
        height, width = spot.along.shape
        return self.noise(grain_m, side_m=max(height, width, 1))[:height, :width]

    def patch(self) -> Pixels:
        """1 on some part of the land, and 0 on the rest."""
        start = self.chance.uniform(-1, 0.7)
        return ramp(self.noise(self.chance.spread(30, 90)), start, start + self.chance.spread(0.05, 0.6))

    def anywhere(self) -> tuple[float, float]:
        return self.chance.uniform(0, self.side_m), self.chance.uniform(0, self.side_m)

    def spot(self, x: float, y: float, reach_m: float, angle: float | None = None) -> Spot:
        angle = self.chance.uniform(0, math.tau) if angle is None else angle
        x0, x1, y0, y1 = (min(max(0, round(at + way * reach_m)), self.side_m) for at in (x, y) for way in (-1, 1))
        east = np.arange(x0, x1, dtype=np.float32) + 0.5 - x
        south = np.arange(y0, y1, dtype=np.float32)[:, None] + 0.5 - y
        cos, sin = math.cos(angle), math.sin(angle)
        return Spot((slice(y0, y1), slice(x0, x1)), east * cos + south * sin, south * cos - east * sin)

    def whole(self) -> Spot:
        return self.spot(self.side_m / 2, self.side_m / 2, self.side_m)

    def add(self, spot: Spot, heights_m: Pixels) -> None:
        self.heights[spot.cells] += heights_m

    def level(self, spot: Spot, share: Pixels, above_m: float = 0) -> None:
        """Cut and fill to one height, wholly where `share` is 1."""
        heights = self.heights[spot.cells]
        if (total := share.sum()) > 0:
            heights += share * ((heights * share).sum() / total + above_m - heights)

    def course(self, bend: float, length_m: float = 400) -> Points:
        """A line that turns by about `bend` radians every four metres."""
        steps = max(2, round(length_m / 4))
        turns = self.chance.wobble(steps, max(1, steps / self.chance.spread(3, 25))) * bend
        headings = self.chance.uniform(0, math.tau) + np.cumsum(turns - turns.mean())
        points = np.cumsum(4 * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
        return np.asarray(points - points[steps // 2] + self.anywhere())

    def distance_to(self, courses: list[Points]) -> Pixels:
        canvas = np.ones((self.side_m, self.side_m), np.uint8)
        cv2.polylines(canvas, [np.round(course).astype(np.int32) for course in courses], False, (0,))
        return blurred(np.minimum(cv2.distanceTransform(canvas, cv2.DIST_L2, 5), 99), 0.7)
