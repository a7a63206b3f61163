"""What is neither barrow, kiln nor Celtic field, but may be taken for one."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from training.terrain.land import Land, bell, blurred, ramp


def _houses(land: Land) -> None:
    """Their platforms, cellars, or the gaps where they were filtered out."""
    chance = land.chance
    (x0, y0), angle, gaps = land.anywhere(), chance.uniform(0, math.tau), chance.maybe(0.3)
    for _ in range(chance.randint(2, 16)):
        length, width = chance.spread(4, 15), chance.uniform(3, 8)
        spot = land.spot(chance.gauss(x0, 50), chance.gauss(y0, 50), length + width + 6, angle + chance.gauss(0, 0.15))
        outside = np.maximum(np.abs(spot.along) - length, np.abs(spot.across) - width)
        if chance.maybe(0.3):  # a wing
            wing = np.maximum(np.abs(spot.along - length + 4) - 4, np.abs(spot.across - width) - width)
            outside = np.minimum(outside, wing)
        above_m = chance.spread(0.1, 1.6) * chance.choice((1, 1, -1)) if chance.maybe(0.95) else chance.uniform(3, 7)
        land.level(spot, ramp(-outside, -chance.spread(0.8, 6), 0), above_m)
        if gaps:
            land.missing[spot.cells] |= outside < -0.5
        elif chance.maybe(0.75):  # the triangles that span a footprint, from a doorstep or a terrace
            apex = spot.along - chance.uniform(-1, 1) * length + 1j * (spot.across - chance.choice((-1, 1)) * width)
            fan = np.sin(np.angle(apex) * chance.randint(1, 5) + chance.uniform(0, math.tau))
            land.add(spot, (outside < 0) * fan * bell(np.abs(apex), 2 * width) * chance.spread(0.03, 0.5))
            land.spanned[spot.cells] |= outside < 0.5


def _terraces(land: Land) -> None:
    chance = land.chance
    slope = land.whole().along * chance.spread(0.015, 0.12) + land.noise(45) * chance.spread(0.1, 2)
    step_m = float(np.abs(np.gradient(slope)).mean()) * chance.uniform(12, 50)
    within = slope / step_m % 1
    land.heights += (ramp(within, chance.uniform(0.6, 0.9), 1) - within) * step_m * land.patch()


def _scarps(land: Land) -> None:
    chance = land.chance
    grain_m = chance.spread(30, 90)
    edge_m = (land.noise(grain_m) + chance.uniform(0, 0.08) * land.noise(7)) * grain_m
    land.heights += ramp(edge_m, 0, chance.spread(3, 20)) * chance.spread(0.5, 4)


def _dunes(land: Land) -> None:
    chance = land.chance
    grain_m = chance.spread(5, 16)
    sand = land.noise(grain_m, chance.uniform(1.3, 3)) + chance.uniform(0.2, 0.45) * land.noise(grain_m / 2.3)
    if chance.maybe(0.5):
        sand = 1 - np.sqrt(sand**2 + 0.1)
    dunes = blurred(np.maximum(sand, chance.uniform(-1, 0.3)), 1)
    land.heights += (dunes - dunes.min()) * grain_m * chance.spread(0.02, 0.14) * land.patch()


def _spoil_heaps(land: Land) -> None:
    """Steep loads tipped against each other, often beside the pit that they came from."""
    chance = land.chance
    for _ in range(chance.randint(1, 4)):
        spot = land.spot(*land.anywhere(), 36)
        heap, height_m, steepness = np.zeros_like(spot.along), chance.spread(0.7, 3.5), chance.uniform(0.4, 0.75)
        step_m, loads = height_m / steepness * chance.uniform(0.7, 1.2), chance.randint(3, 6)
        for load in range(loads):
            distance = spot.distance((load - loads / 2) * step_m, chance.gauss(0, 0.5 * step_m))
            heap = np.maximum(heap, height_m * chance.uniform(0.6, 1.3) - steepness * distance)
        land.add(spot, np.minimum(heap, height_m * chance.uniform(0.6, 1.5)) * (1 + 0.12 * land.noise_on(spot, 2)))
        if chance.maybe(0.5):
            pit = spot.distance(0, 2.5 * step_m + 4) + land.noise_on(spot, 5) * 2
            land.add(spot, -height_m * ramp(-pit, -chance.uniform(7, 14), -3))


def _outcrops(land: Land) -> None:
    chance = land.chance
    grain_m = chance.spread(2.5, 9)
    rock = land.noise(grain_m, chance.uniform(1, 3)) + chance.uniform(0.4, 0.8) * land.noise(grain_m / 2.5)
    start = chance.uniform(0.3, 2)
    crags = ramp(rock, start, start + chance.uniform(0.5, 2)) * (1 + 0.25 * land.noise(1.3))
    land.heights += crags * chance.spread(0.3, 2.5) * land.patch()


def _roads(land: Land) -> None:
    chance = land.chance
    courses = [land.course(chance.spread(0.003, 0.2), chance.uniform(150, 500)) for _ in range(chance.randint(1, 3))]
    distance, half_m = land.distance_to(courses), chance.spread(1.3, 6)
    bed = cv2.blur(land.heights, (17, 17)) + chance.spread(0.08, 1.5) * chance.choice((1, -1))
    land.heights += (bed - land.heights) * ramp(-distance, -half_m - chance.uniform(1, 5), -half_m)
    for beside_m, sign in ((2, -1), (chance.uniform(2, 6), 1)):  # ditches, then banks
        if chance.maybe(0.5):
            edge = bell(distance - half_m - beside_m, chance.uniform(0.8, 2.5)) * chance.spread(0.1, 0.7)
            land.heights += sign * edge * np.maximum(1 + chance.uniform(0, 0.7) * land.noise(5), 0)


def _gullies(land: Land) -> None:
    """Streams and hollow ways, which leave knolls and spurs between them."""
    chance = land.chance
    courses = [land.course(chance.spread(0.05, 0.9), chance.uniform(80, 500)) for _ in range(chance.randint(1, 3))]
    if chance.maybe(0.4):
        courses += [courses[0] + np.roll(courses[0] - courses[0][0], 9 * n, 0) % 7 + 6 * n for n in range(1, 4)]
    width_m = chance.spread(1, 9)
    depth = width_m * chance.spread(0.06, 0.5) * np.maximum(1 + 0.35 * land.noise(10), 0)
    land.heights -= depth * bell(land.distance_to(courses), width_m)


def _banks(land: Land) -> None:
    chance = land.chance
    width_m = chance.spread(1, 6)
    courses = [
        land.course(chance.spread(0.003, 0.15), chance.spread(8 * width_m + 8, 300))
        for _ in range(chance.randint(1, 5))
    ]
    height = chance.spread(0.15, 1.5) * np.maximum(1 + chance.uniform(0, 0.3) * land.noise(7), 0)
    land.heights += height * bell(land.distance_to(courses), width_m)


def _parcels(land: Land) -> None:
    """Modern fields and plantations: straight, narrow boundaries, and furrows."""
    chance, whole = land.chance, land.whole()
    length, width = chance.spread(50, 260), chance.spread(14, 110)
    along, across = whole.along + chance.uniform(0, length), whole.across + chance.uniform(0, width)
    boundary = np.minimum(np.abs(along % length - length / 2), np.abs(across % width - width / 2))
    farmed = bell(boundary, chance.uniform(0.7, 2.2)) * chance.spread(0.08, 0.8) * chance.choice((1, -1, -1))
    if chance.maybe(0.5):
        farmed += np.sin(across * (math.tau / chance.spread(3, 20))) * chance.spread(0.015, 0.2)
    if chance.maybe(0.4):
        farmed += ramp(boundary, 0, width / 3) * chance.spread(0.1, 0.6)
    land.heights += farmed * (land.patch() if chance.maybe(0.6) else 1)


def _pits(land: Land) -> None:
    """Craters, sinkholes, hunting pits and ponds."""
    chance = land.chance
    for _ in range(chance.randint(1, 7)):
        radius_m = chance.spread(1.3, 10)
        spot = land.spot(*land.anywhere(), 2.5 * radius_m)
        reach = spot.distance() / radius_m * (1 + 0.08 * land.noise_on(spot, radius_m))
        rim = bell(reach - 1.3, 0.45) * chance.choice((0, chance.uniform(0.1, 0.45)))
        land.add(spot, (rim - bell(reach, 0.75)) * radius_m * chance.spread(0.08, 0.45))


def _tree_throws(land: Land) -> None:
    chance = land.chance
    for _ in range(chance.randint(5, 30)):
        size_m = chance.uniform(0.8, 1.9)
        spot = land.spot(*land.anywhere(), 4 * size_m)
        hollow = chance.uniform(0, 1) * bell(spot.distance(-size_m), size_m)
        land.add(spot, (bell(spot.distance(size_m), size_m) - hollow) * chance.spread(0.15, 1.1))


# Each with the share of scenes that hold it.
LOOKALIKES: dict[Callable[[Land], None], float] = {
    _dunes: 0.14,
    _outcrops: 0.14,
    _terraces: 0.1,
    _scarps: 0.15,
    _parcels: 0.25,
    _gullies: 0.3,
    _banks: 0.3,
    _roads: 0.4,
    _houses: 0.35,
    _spoil_heaps: 0.25,
    _pits: 0.3,
    _tree_throws: 0.3,
}
