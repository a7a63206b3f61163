"""Whole scenes: ground, look-alikes and monuments, as the network sees them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.terrain.relief import local_relief
from training.generator.chance import Chance
from training.terrain.ground import real_ground, scan, simulated_ground, undergrowth
from training.terrain.land import Land
from training.terrain.lookalikes import LOOKALIKES
from training.terrain.monuments import add_barrow, add_celtic_field, add_kiln

RADIUS_M = 15
Round = tuple[int, float, float, float]
"""Its index in `ROUND_CLASSES`, x, y and radius."""


@dataclass(frozen=True, slots=True)
class Scene:
    relief_m: Pixels
    rounds: list[Round]
    field: Pixels
    """How far each cell lies in a Celtic field, from 0 to 1."""
    known: Pixels
    """(3, height, width): for each of `CLASSES`, 1 where the labels are complete."""


def _roughness_m(land: Land, scale_m: float) -> Pixels:
    return np.asarray(1.25 * cv2.blur(np.abs(local_relief(land.heights, scale_m)), (31, 31)))


def _add_rounds(land: Land, roughness_m: Pixels) -> list[Round]:
    """Most stand out from the ground round them, if only just."""
    chance, placed = land.chance, list[Round]()
    kinds = [0] * chance.choice((0, 2, 5, 8, 11, 14)) + [1] * chance.choice((0, 0, 2, 5))
    for kind in kinds:
        radius_m = chance.uniform(3.3, 8.5) if kind else chance.spread(4, 15 if chance.maybe(0.85) else 24)
        x, y = land.anywhere()
        if placed and chance.maybe(0.3):  # in a cemetery
            _, x, y, other_m = placed[-1]
            angle, apart_m = chance.uniform(0, math.tau), (other_m + radius_m) * chance.uniform(0.95, 2)
            x, y = x + apart_m * math.cos(angle), y + apart_m * math.sin(angle)
        crowded = any(math.dist((x, y), other[1:3]) < 0.9 * (radius_m + other[3]) for other in placed)
        if crowded or not (1 < x < land.side_m - 1 and 1 < y < land.side_m - 1) or land.missing[int(y), int(x)]:
            continue
        rough_m = float(roughness_m[int(y), int(x)])
        if kind:
            if (height_m := max(chance.spread(0.08, 0.4), 2.5 * rough_m)) < 0.5:
                placed.append((kind, x, y, add_kiln(land, x, y, radius_m, height_m)))
        else:
            if chance.maybe(0.35):  # whatever the ground, so that it learns to see one beside a scarp or a lane
                rough_m = min(rough_m, 0.15)
            height_m = max(0.2, radius_m * chance.spread(0.028, 0.25), rough_m * chance.uniform(3, 6))
            if height_m < 0.35 * radius_m:
                placed.append((kind, x, y, add_barrow(land, x, y, radius_m, height_m)))
    return placed


def random_scene(chance: Chance, dtms: Sequence[Pixels], side_m: int) -> Scene:
    """`dtms` are real heights at 1 m, with no monument and no gap. There may be none."""
    land, real = Land(chance, side_m), bool(dtms) and chance.maybe(0.4)
    if real:
        real_ground(land, dtms)
    else:
        simulated_ground(land)
    for add, share in LOOKALIKES.items():
        if chance.maybe(share * (0.3 if real else 1)):
            add(land)
    if chance.maybe(0.3 if real else 0.9):
        undergrowth(land)
    roughness_m = _roughness_m(land, 10)
    field: Pixels = np.zeros_like(land.heights)
    known = np.ones((3, side_m, side_m), np.float32)
    if chance.maybe(0.25):
        height_m = max(chance.spread(0.1, 0.6), min(0.7, 2 * float(np.median(roughness_m))))
        field = add_celtic_field(land, height_m)
        known[-1] -= (field > 0) & (roughness_m > height_m)
    rounds = _add_rounds(land, _roughness_m(land, 4))
    scan(land)
    # Other radii too, for relief that was made elsewhere.
    radius_m = RADIUS_M if chance.maybe(0.6) else chance.uniform(8, 22)
    relief_m = local_relief(np.where(land.missing, np.nan, land.heights), radius_m)
    seen = [entry for entry in rounds if not land.missing[land.spot(*entry[1:]).cells].mean() > 0.5]
    return Scene(relief_m, seen, field * ~land.missing, known)
