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


def upright(crop: Pixels, drawing: Drawing) -> Pixels:
    """Mouth up and section left."""
    if drawing.classes.get("position") == "BOTTOM":
        crop = cv2.flip(crop, 0)
    return cv2.flip(crop, 1) if drawing.classes.get("rotation") == "RIGHT" else crop
