"""Generated plates with their truth, some in styles that the shipped model was never shown."""

from collections.abc import Callable

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.geometry import outline_from
from sherdlab_core.records import Drawing
from training.generator.chance import Chance
from training.generator.conventions import draw_pottery
from training.generator.cutout import Cutout
from training.generator.pen import Pen
from training.generator.vessels import Hand

_CELL_PX = (400, 420)


def ordinary(ink: Pixels) -> Pixels:
    return ink


def _hull(ink: Pixels) -> Pixels:
    return cv2.fillConvexPoly(np.zeros_like(ink), cv2.convexHull(cv2.findNonZero((ink > 40).view(np.uint8))), (255,))


def negative(ink: Pixels) -> Pixels:
    """White lines on a black tile, as in a lantern slide."""
    return 235 - np.minimum(np.pad(ink, 14), 235)


def cross_hatched(ink: Pixels) -> Pixels:
    y, x = np.indices(ink.shape)
    return np.maximum(ink, _hull(ink) * (((x + y) % 9 < 2) | ((x - y) % 9 < 2)))


def plate_of(cutouts: list[Cutout], chance: Chance, columns: int = 3, rows: int = 4) -> tuple[Pixels, list[Drawing]]:
    """One cutout a cell, each with its number below."""
    page, truth = np.zeros((rows * _CELL_PX[1] + 80, columns * _CELL_PX[0] + 60), np.uint8), []
    for index, cutout in enumerate(cutouts):
        ink = cutout.ink
        if (zoom := min(340 / ink.shape[1], 330 / len(ink))) < 1:
            ink = cv2.resize(ink, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        x = 50 + index % columns * _CELL_PX[0] + chance.randint(0, 350 - ink.shape[1])
        y = 50 + index // columns * _CELL_PX[1] + chance.randint(0, 340 - len(ink))
        page[y : y + len(ink), x : x + ink.shape[1]] = ink
        cv2.putText(page, str(index + 1), (x + ink.shape[1] // 2, y + len(ink) + 44), 0, 0.8, (255,), 2, cv2.LINE_AA)
        grown = cv2.dilate((np.pad(ink, 5) > 40).view(np.uint8), np.ones((9, 9), np.uint8))
        hull = cv2.approxPolyDP(cv2.convexHull(cv2.findNonZero(grown)), 1.5, True)[:, 0]
        truth.append(Drawing(outline_from(hull + np.array([x - 5, y - 5])), cutout.classes))
    return 255 - page, truth


def styled_plate(chance: Chance, style: Callable[[Pixels], Pixels]) -> tuple[Pixels, list[Drawing]]:
    hand = Hand(Pen(chance.uniform(1.4, 2.4)), "black", "plain", 0.3)
    drawn = (
        draw_pottery(chance, hand, chance.choice(["whole", "fragment"]), chance.uniform(200, 320)) for _ in range(12)
    )
    cutouts = [cutout.main_view() for cutout in drawn][: chance.randint(7, 12)]
    return plate_of([Cutout(style(cutout.ink), True, cutout.classes) for cutout in cutouts], chance)
