"""Proposes groups of nearby ink, for a material that has no detector yet."""

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.geometry import window
from sherdlab_core.vision.detector import Proposal
from sherdlab_core.vision.strokes import Strokes

# As shares of the page's length.
_BRIDGE, _TALLEST_LETTER = 0.008, 0.025
_SCORE = 0.6


def ink_groups(strokes: Strokes) -> list[Proposal]:
    length_px, sides = max(strokes.inked.shape), strokes.boxes[:, 2:] - strokes.boxes[:, :2]
    is_frame = (sides > 0.7 * np.array(strokes.inked.shape[::-1])).all(axis=1)
    is_frame &= strokes.area_px < 0.03 * sides.prod(axis=1)
    is_frame[0] = True
    bridge = np.ones((1 + round(_BRIDGE * length_px),) * 2, np.uint8)
    count, groups, stats, _ = cv2.connectedComponentsWithStats(
        cv2.dilate((~is_frame[strokes.labels]).view(np.uint8), bridge)
    )
    # Text has no tall stroke, however large its block.
    is_tall = ~is_frame & (sides[:, 1] > _TALLEST_LETTER * length_px) & (sides[:, 0] > 0.004 * length_px)
    proposals = []
    for group in np.flatnonzero(np.bincount(groups[is_tall[strokes.labels]], minlength=count)):
        x, y, width, height = stats[group, :4].tolist()
        box = (x, y, x + width, y + height)
        logits: Pixels = np.where(groups[window(box)] == group, 5, -5).astype(np.float32)
        proposals.append(Proposal(_SCORE, box, logits))
    return proposals
