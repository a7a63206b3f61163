"""Seeded randomness."""

import math
import random
from collections.abc import Mapping
from functools import cache
from typing import TypeVar

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels

T = TypeVar("T")
_FIELD_PX = 2048


@cache
def _field() -> Pixels:
    return np.random.default_rng(0).integers(0, 256, (_FIELD_PX, _FIELD_PX), np.uint8)


class Chance(random.Random):
    def maybe(self, probability: float) -> bool:
        return self.random() < probability

    def spread(self, low: float, high: float) -> float:
        """Uniform on a log scale, as sizes are."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def noise(self, shape: tuple[int, ...], grain_px: float = 1) -> Pixels:
        """Values from 0 to 255 that change over about `grain_px`."""
        height, width = (min(_FIELD_PX, math.ceil(side / max(grain_px, 1)) + 1) for side in shape)
        # A window on one stored field is many times quicker than fresh numbers.
        y, x = self.randint(0, _FIELD_PX - height), self.randint(0, _FIELD_PX - width)
        window = _field()[y : y + height, x : x + width]
        if grain_px <= 1 and height > shape[0] and width > shape[1]:
            return window[: shape[0], : shape[1]]
        return cv2.resize(window, shape[::-1], interpolation=cv2.INTER_CUBIC)

    def wobble(self, count: int, waves: float) -> Pixels:
        """A smooth run of `count` values between about -1 and 1."""
        return np.asarray(self.noise((1, count), count / waves)[0] / 127.5 - 1)
