"""Natural ground, and what laser scanning does to it."""

from collections.abc import Sequence

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from training.terrain.land import Land, blurred, ramp


def real_ground(land: Land, dtms: Sequence[Pixels]) -> None:
    chance = land.chance
    (dtm,) = chance.choices(dtms, [dtm.size for dtm in dtms])
    # Upside down, its ditches are banks and its valleys ridges.
    scale = chance.spread(0.6, 2.2) * (-1 if chance.maybe(0.2) else 1)
    land.heights += scale * land.window_on(dtm - dtm[0, 0], chance.spread(0.7, 1.4))


def simulated_ground(land: Land) -> None:
    chance = land.chance
    steepness, ruggedness = chance.spread(0.006, 0.13), chance.uniform(0.15, 0.55)
    land.heights += land.whole().along * chance.spread(0.005, 0.35)
    for octave, grain_m in enumerate((64, 26, 10, 4)):
        waves = land.noise(grain_m * chance.spread(0.7, 1.4), chance.spread(1, 2.5))
        if chance.maybe(0.25):  # sharp valleys, or crests
            waves = np.sqrt(waves**2 + 0.03) * chance.choice((1.3, 1.3, -1.3))
        land.heights += waves * grain_m * steepness * ruggedness**octave


def undergrowth(land: Land) -> None:
    """Tussocks, shrubs and stones that the ground filter left in."""
    chance = land.chance
    for _ in range(chance.randint(1, 3)):
        bumps = land.noise(chance.spread(0.9, 3), chance.spread(1, 2.5)) * chance.spread(0.01, 0.09)
        land.heights += bumps * (land.patch() if chance.maybe(0.6) else 1)
    if chance.maybe(0.3):
        shrubs = np.maximum(land.noise(chance.spread(1, 2.6)) - chance.uniform(0.5, 2.5), 0)
        land.heights += shrubs * chance.spread(0.1, 0.7) * land.patch()


def scan(land: Land) -> None:
    chance, side = land.chance, land.side_m
    if chance.maybe(0.25):  # few returns, with the ground interpolated between them
        coarse = round(side / chance.uniform(1.3, 3))
        sparse = cv2.resize(cv2.resize(land.heights, (coarse, coarse)), (side, side))
        land.heights += (sparse - land.heights) * (land.patch() if chance.maybe(0.5) else 1)
    if chance.maybe(0.4):
        land.heights = blurred(land.heights, chance.uniform(0.4, 0.9))
    land.heights += land.noise(0.7) * chance.spread(0.003, 0.04)
    if land.spanned.any():
        land.heights = np.where(land.spanned, blurred(land.heights, chance.uniform(0.8, 2)), land.heights)
    if chance.maybe(0.1):  # the seam between two flight strips
        land.heights += ramp(land.whole().along, 0, 1) * chance.spread(0.03, 0.2)
    if chance.maybe(0.12):
        land.missing |= land.noise(chance.spread(1, 25)) > chance.uniform(1.3, 2.5)
    if chance.maybe(0.12):  # the edge of the survey
        land.missing |= land.spot(side / 2, side / 2, side, chance.choice((0, None))).along > chance.uniform(
            20, side / 2
        )
