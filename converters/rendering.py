"""One page of a file as pixels."""

from dataclasses import dataclass
from typing import Self

import cv2

from sherdlab_core.arrays import Pixels

LARGEST_PX = 50_000_000  # A4 at 700 dpi. Larger sheets are reduced, and their dpi with them.


@dataclass(frozen=True, slots=True)
class Rendering:
    pixels: Pixels
    dpi: float | None

    @classmethod
    def of(cls, pixels: Pixels, dpi: float | None) -> Self:
        """Keeps one channel where all three are equal: every later step is then three times lighter."""
        if pixels.ndim == 3:
            red, green, blue = cv2.split(pixels)
            if cv2.norm(red, green, cv2.NORM_INF) == 0 and cv2.norm(red, blue, cv2.NORM_INF) == 0:
                pixels = red
        return cls(pixels, dpi)
