"""Strokes and fills on a sheet of ink."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sherdlab_core.arrays import Pixels, Points
from training.generator.chance import Chance


def blank(width: float, height: float) -> Pixels:
    return np.zeros((max(2, round(height)), max(2, round(width))), np.uint8)


def _whole(points: ArrayLike) -> Points:
    return np.asarray(np.round(np.asarray(points)), np.int32)


@dataclass(frozen=True)
class Pen:
    width_px: float

    def lines(self, sheet: Pixels, strokes: list[Points] | Points, closed: bool = False) -> None:
        # OpenCV has no stroke under one pixel; a paler one looks the same once reduced.
        black = round(255 * min(1, self.width_px))
        rounded = [_whole(stroke) for stroke in strokes]
        cv2.polylines(sheet, rounded, closed, (black,), max(1, round(self.width_px)))

    def line(self, sheet: Pixels, points: ArrayLike, closed: bool = False) -> None:
        self.lines(sheet, [np.asarray(points)], closed)

    def dashes(self, sheet: Pixels, points: ArrayLike) -> None:
        path = np.asarray(points, float)
        count = max(3, int(length(path) / (2 + 2 * self.width_px)))
        path = resample(path, count)
        self.lines(sheet, [path[i : i + 3] for i in range(0, count - 1, 4)])

    def around(self, sheet: Pixels, mask: Pixels) -> None:
        rings, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        self.lines(sheet, [ring[:, 0] for ring in rings], closed=True)

    def hatch(self, shape: tuple[int, ...], gap_px: float, degrees: float) -> Pixels:
        sheet = np.zeros(shape, np.uint8)
        reach = math.hypot(*shape) / 2
        along = np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
        steps = np.arange(-reach, reach, max(gap_px, 2.5))[:, None]
        middles = np.array(shape[::-1]) / 2 + steps * [-along[1], along[0]]
        self.lines(sheet, np.stack([middles - reach * along, middles + reach * along], 1))
        return sheet

    def stipple(self, chance: Chance, tone: Pixels) -> Pixels:
        dots = chance.noise(tone.shape, max(1, self.width_px))
        return cv2.compare(dots, tone, cv2.CMP_LT)

    def finer(self, share: float = 0.6) -> "Pen":
        return Pen(self.width_px * share)


def fill(sheet: Pixels, points: ArrayLike, black: int = 255) -> Pixels:
    cv2.fillPoly(sheet, [_whole(points)], (black,))
    return sheet


def paint(sheet: Pixels, mask: Pixels, pattern: Pixels) -> None:
    cv2.copyTo(pattern, mask, sheet)


def stamp(sheet: Pixels, ink: Pixels, x: float, y: float) -> None:
    """Add `ink` with its top left corner at x, y. What falls off the sheet is lost."""
    x, y = round(x), round(y)
    ink = ink[max(0, -y) : max(0, sheet.shape[0] - y), max(0, -x) : max(0, sheet.shape[1] - x)]
    window = sheet[max(0, y) :, max(0, x) :][: ink.shape[0], : ink.shape[1]]
    np.maximum(window, ink, out=window)


def length(path: Points) -> float:
    return float(np.hypot(*np.diff(path, axis=0).T).sum())


def resample(path: Points, count: int) -> Points:
    run = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
    at = np.linspace(0, run[-1], count)
    return np.stack([np.interp(at, run, path[:, 0]), np.interp(at, run, path[:, 1])], 1)


def smooth(points: ArrayLike, rounds: int = 3) -> Points:
    """Cut the corners of an open path. A point given three times stays sharp."""
    path = np.asarray(points, float)
    for _ in range(rounds):
        cuts = np.stack([0.75 * path[:-1] + 0.25 * path[1:], 0.25 * path[:-1] + 0.75 * path[1:]], 1)
        path = np.concatenate([path[:1], cuts.reshape(-1, 2), path[-1:]])
    return path


def arc(x: float, y: float, rx: float, ry: float, start: float = 0, end: float = 360) -> Points:
    angles = np.radians(np.linspace(start, end, 33))
    return np.stack([x + rx * np.cos(angles), y + ry * np.sin(angles)], 1)


def rectangle(x0: float, y0: float, x1: float, y1: float) -> Points:
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]])


def blob(chance: Chance, x: float, y: float, rx: float, ry: float, rough: float = 0.25) -> Points:
    ring = arc(0, 0, rx, ry)[:-1]
    return np.asarray(ring * (1 - rough + rough * chance.wobble(len(ring), 7))[:, None] + [x, y])
