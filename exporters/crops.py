"""Cuts a drawing out of its page."""

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.geometry import box_of, grown, mask_of, window
from sherdlab_core.records import Drawing

_DARKEST_PAPER = 130


def _paper(surroundings: Pixels) -> Pixels:
    """The paper's colour near a drawing, for each channel."""
    step = max(1, max(surroundings.shape) // 100)
    sample = surroundings[::step, ::step]
    sample = sample.reshape(sample.shape[0] * sample.shape[1], -1)
    brightness = sample.sum(axis=1)
    return np.asarray(np.median(sample[brightness >= np.percentile(brightness, 50)], axis=0))


def crop_as_found(page: Pixels, drawing: Drawing) -> Pixels:
    """The drawing alone on white. Tinted paper is balanced to white; on white paper no pixel changes."""
    box = box_of(drawing.outline, page.shape[1], page.shape[0])
    crop = page[window(box)]
    paper = _paper(page[window(grown(box, 0.2 * max(crop.shape), page.shape))])
    if _DARKEST_PAPER < paper.min() < 255:
        levels = np.clip(np.arange(256)[:, None] * 255 / paper + 0.5, 0, 255).astype(np.uint8)
        crop = cv2.LUT(crop, levels[:, None])
    return cv2.copyTo(crop, mask_of(drawing.outline, box), np.full_like(crop, 255))


def _flips(drawing: Drawing, section_side: str) -> tuple[bool, bool]:
    """Top to bottom, and left to right."""
    upside_down = drawing.classes.get("position") == "BOTTOM"
    if section_side == "as-printed":
        return upside_down, upside_down
    return upside_down, drawing.classes.get("rotation") == ("RIGHT" if section_side == "left" else "LEFT")


def is_mirrored(drawing: Drawing, section_side: str) -> bool:
    """Two flips are half a turn, after which a stamp still reads as it should."""
    return sum(_flips(drawing, section_side)) == 1


def upright(crop: Pixels, drawing: Drawing, section_side: str = "left") -> Pixels:
    """Mouth up, with the section on that side."""
    for axis, flipped in enumerate(_flips(drawing, section_side)):
        crop = cv2.flip(crop, axis) if flipped else crop
    return crop
