"""Barrows of shapes that the generator does not make, planted in real ground."""

import math

import numpy as np

from sherdlab_core.arrays import Pixels


def _stepped(along: Pixels, across: Pixels) -> Pixels:
    """Two tiers, with a berm between them."""
    return np.interp(np.hypot(along, across), (0, 0.3, 0.5, 0.72, 1), (1, 0.95, 0.5, 0.45, 0))


def _egg(along: Pixels, across: Pixels) -> Pixels:
    """A cone whose summit lies a third of the way to one side, on an egg-shaped foot."""
    along = (along - 0.33) / np.where(along > 0.33, 0.67, 1.33)
    return np.maximum(1 - np.hypot(along, across / 0.9), 0)


def _cushion(along: Pixels, across: Pixels) -> Pixels:
    """On a square with rounded corners."""
    return np.cos(np.minimum((np.abs(along) ** 3 + np.abs(across) ** 3) ** (1 / 3) / 0.95, 1) * math.pi / 2)


SHAPES = (_stepped, _egg, _cushion)


def planted(heights_m: Pixels, cell_m: float, seed: int, apart_m: float, steepest_deg: float) -> tuple[Pixels, Pixels]:
    """The new heights, and each barrow's metres from the left and the top, and radius.

    They are 10 to 25 m across and 0.4 to 1.5 m high, and stand wherever the mean slope round them allows:
    in fields, yards, lanes or streams.
    """
    chance, heights_m, barrows = np.random.default_rng(seed), heights_m.copy(), []
    down, across = (np.indices(heights_m.shape, np.float32) + 0.5) * cell_m
    slopes_deg = np.degrees(np.arctan(np.hypot(*np.gradient(heights_m, cell_m))))
    for row, column in np.ndindex(*(int(side * cell_m // apart_m) for side in heights_m.shape)):
        x, y = (np.array([column, row]) + chance.uniform(0.2, 0.8, 2)) * apart_m
        radius_m, height_m, angle = chance.uniform(5, 12.5), chance.uniform(0.4, 1.5), chance.uniform(0, math.tau)
        cells = tuple(slice(max(0, int((at - 15) / cell_m)), int((at + 15) / cell_m)) for at in (y, x))
        if slopes_deg[cells].mean() > steepest_deg:
            continue
        turned = (across[cells] - x + 1j * (down[cells] - y)) * np.exp(1j * angle) / radius_m
        shape = len(barrows) % len(SHAPES)
        heights_m[cells] += height_m * SHAPES[shape](turned.real, turned.imag)
        barrows.append((x, y, radius_m))
    return heights_m, np.array(barrows)
