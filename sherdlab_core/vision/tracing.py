"""A page at the size at which its strokes are told apart."""

import math

import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import grey_of, ink_of, shrink
from sherdlab_core.vision.strokes import Strokes

# Enough to part two strokes that nearly touch, and no more.
_SMALLEST_PX, _LARGEST_PX = 1400, 2400


class TracedPage:
    def __init__(self, pixels: Pixels) -> None:
        length = max(pixels.shape[:2])
        self.pixels, self.grey = pixels, grey_of(pixels)
        # Whole ratios have a fast path in OpenCV.
        zoom = 1 / math.ceil(length / _LARGEST_PX) if length > _SMALLEST_PX else math.ceil(_SMALLEST_PX / length)
        self.ink = ink_of(shrink(self.grey, zoom))
        self.zooms = np.array(self.ink.shape[::-1]) / self.grey.shape[::-1]
        """Traced pixels to one page pixel, across and down."""
        self.strokes = Strokes(self.ink)
