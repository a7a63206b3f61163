"""Barrows, charcoal kilns and Celtic fields, in many shapes and states of wear."""

import math

import numpy as np

from sherdlab_core.arrays import Pixels
from training.terrain.land import Land, Spot, bell, blurred, ramp


def _reach(land: Land, spot: Spot, radius_m: float, oval: float) -> Pixels:
    """0 at the centre and 1 at the foot, which is never quite a circle."""
    distance = np.hypot(spot.along / oval, spot.across * oval) / radius_m
    return np.asarray(distance * (1 + land.chance.uniform(0, 0.09) * land.noise_on(spot, radius_m * 0.8)))


def add_barrow(land: Land, x: float, y: float, radius_m: float, height_m: float) -> float:
    """Returns the radius that still shows."""
    chance, spot = land.chance, land.spot(x, y, 1.8 * radius_m + 4)
    reach = _reach(land, spot, radius_m, 1 + abs(chance.gauss(0, 0.08)))
    # From a cone through bowls and bells to a flat top.
    flatness, skirt = chance.spread(1.2, 5), chance.spread(0.7, 2.5)
    mound = np.maximum(1 - reach**flatness, 0) ** skirt
    if chance.maybe(0.15):
        mound = np.minimum(mound / chance.uniform(0.55, 0.9), 1)
    mound *= 1 + spot.along / radius_m * chance.gauss(0, 0.15) + chance.uniform(0, 0.08) * land.noise_on(spot, 2)
    if chance.maybe(0.35):  # robbed
        pit = spot.distance(chance.gauss(0, 0.08) * radius_m)
        mound -= bell(pit, max(1, radius_m * chance.uniform(0.12, 0.35))) * chance.uniform(0.2, 0.9)
    if chance.maybe(0.15):  # a trench to the centre, or a path across
        cut = bell(spot.across - chance.gauss(0, 0.2) * radius_m, chance.uniform(0.7, 1.8))
        mound *= 1 - cut * chance.uniform(0.3, 0.9) * (spot.along > chance.choice((0, -99)))
    if chance.maybe(0.08):  # ploughed or dug away on one side
        mound *= ramp(spot.along / radius_m, -chance.uniform(0.6, 0.9), -0.4)
    if chance.maybe(0.22):  # a ring ditch, sometimes with a bank outside
        beyond_m, depth = (reach - chance.uniform(1, 1.2)) * radius_m, chance.uniform(0.08, 0.35)
        mound -= depth * (bell(beyond_m, chance.uniform(0.8, 2)) - chance.choice((0, 0, 0.8)) * bell(beyond_m - 3, 1.5))
    if chance.maybe(0.3):
        land.level(spot, ramp(-reach, -1, -0.4) * chance.uniform(0, 0.5))
    land.add(spot, height_m * blurred(mound, chance.uniform(0.3, 0.5 + radius_m / 12)))
    return float(radius_m * min(1, 1.05 * (1 - 0.05 ** (1 / skirt)) ** (1 / flatness)))


def add_kiln(land: Land, x: float, y: float, radius_m: float, height_m: float) -> float:
    """A low floor in a ring of ditch or pits, or on a slope a platform. Returns the radius that shows."""
    chance, spot = land.chance, land.spot(x, y, 2 * radius_m + 4)
    reach = _reach(land, spot, radius_m, 1 + abs(chance.gauss(0, 0.05)))
    beyond_m, floor = (reach - 1) * radius_m, ramp(-reach, -1.05, -chance.uniform(0.6, 0.85))
    steepness = math.hypot(*(float(rise.mean()) for rise in np.gradient(land.heights[spot.cells])))
    if steepness > 0.12:
        land.level(spot, ramp(-reach, -chance.uniform(1.2, 1.5), -0.8) * chance.uniform(0.7, 1))
        return 1.2 * radius_m
    land.level(spot, floor * chance.uniform(0.3, 0.9))
    kiln, ring = floor * chance.uniform(0.2, 1), bell(beyond_m - 0.8, chance.uniform(0.7, 1.4))
    if chance.maybe(0.4):
        ring *= 1.4 * ramp(np.sin(np.arctan2(spot.along, spot.across) * chance.randint(5, 11)), -0.5, 0.6)
    kiln -= ring * chance.uniform(0.6, 1.3) * np.maximum(1 + chance.uniform(0, 0.45) * land.noise_on(spot, 3), 0)
    if chance.maybe(0.4):  # raked-out charcoal round the rim
        kiln += bell(beyond_m + 1.5, 1) * chance.uniform(0.2, 0.7)
    land.add(spot, height_m * blurred(kiln, chance.uniform(0.3, 0.7)))
    return radius_m + 1.5


def add_celtic_field(land: Land, height_m: float) -> Pixels:
    """Low, broad banks round plots of 25 to 55 m. Returns how far each cell belongs to it, from 0 to 1."""
    chance, spot = land.chance, land.spot(*land.anywhere(), 2 * land.side_m)
    along, across = (axis + land.noise(50) * chance.uniform(0.5, 4) for axis in (spot.along, spot.across))
    width_m, length_m = chance.uniform(25, 48), chance.uniform(28, 55)
    # The long banks run through; the cross banks are staggered from strip to strip, or nearly in line.
    strips = np.floor(across / width_m).astype(int) % 32
    stagger = chance.choice((0.08, 0.3, 1))
    shifts = np.array([chance.uniform(0, stagger) for _ in range(32)], np.float32)
    to_long = (0.5 - np.abs(across / width_m % 1 - 0.5)) * width_m
    to_cross = (0.5 - np.abs((along / length_m + shifts[strips]) % 1 - 0.5)) * length_m
    half_m = chance.uniform(2.5, 6.5)
    banks = np.maximum(bell(to_long, half_m), chance.uniform(0.6, 1) * bell(to_cross, half_m))
    reach = np.hypot(spot.along / chance.uniform(70, 260), spot.across / chance.uniform(60, 170))
    extent = ramp(-reach - 0.15 * land.noise(40), -1.08, -0.92)
    wear = np.clip(1 + chance.uniform(0.1, 0.5) * land.noise(16), 0, 1.6)
    land.heights += blurred(banks * wear * extent, 1) * height_m
    return extent
