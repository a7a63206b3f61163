"""Cuts a scan of two facing pages in two."""

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.records import Page, Sheet
from sherdlab_core.vision.ink import ink_of, shrink


def is_spread(sheet: Sheet) -> bool:
    return sheet.width_px > 1.1 * sheet.height_px


def gutter_px(pixels: Pixels) -> int:
    """The clearest column near the middle, since books are seldom scanned dead centre."""
    ink = ink_of(shrink(pixels, min(1, 1200 / pixels.shape[1])))
    width = ink.shape[1]
    inked = (ink > 50).mean(axis=0, dtype=np.float32)
    # A column that is dark from top to bottom is the fold itself.
    inked[inked > 0.8] = 0
    crowding = cv2.blur(inked[None], (1 + width // 80, 1))[0]
    off_centre = np.abs(np.arange(width) / width - 0.5)
    cost = np.where(off_centre <= 0.1, crowding + 0.004 * off_centre, np.inf)
    return max(1, round(int(cost.argmin()) * pixels.shape[1] / width))


def pages_of(sheet: Sheet, pixels: Pixels, split: bool) -> list[Page]:
    if not (split and is_spread(sheet)):
        return [Page(sheet, "", 0, sheet.width_px)]
    gutter = gutter_px(pixels)
    return [Page(sheet, "a", 0, gutter), Page(sheet, "b", gutter, sheet.width_px - gutter)]
