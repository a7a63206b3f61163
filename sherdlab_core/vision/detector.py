"""Runs the YOLO-seg network, which proposes which strokes belong together."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sherdlab_core.arrays import Box, Pixels
from sherdlab_core.geometry import grown
from sherdlab_core.vision.ink import network_input, resize
from sherdlab_core.vision.model import session

_STRIDE = 32
_BORDER_PX = 8
_LONGEST_PX = 1280
_MASK_STRIDE = 4
_MASK_MARGIN_PX = 14
_MOST_PROPOSALS = 400


@dataclass(frozen=True)
class Proposal:
    score: float
    box: Box
    """Somewhat larger than the drawing."""
    logits: Pixels
    """For each pixel of `box`: above zero where its ink would belong to this drawing."""


class Detector:
    def __init__(self, file: Path, area_px: int) -> None:
        self._session, self._area_px = session(file), area_px

    def propose(self, ink: Pixels, lowest_score: float, size: float = 1) -> list[Proposal]:
        """Best first, in the pixels of `ink`, which the network sees at `size` times its usual size."""
        height, width = ink.shape
        zoom = size * min(math.sqrt(self._area_px / ink.size), _LONGEST_PX / max(ink.shape))
        small = resize(ink, max(1, round(width * zoom)), max(1, round(height * zoom)))
        padding = [(_BORDER_PX, _BORDER_PX + -(side + 2 * _BORDER_PX) % _STRIDE) for side in small.shape]
        (table,), (prototypes,) = self._session.run(None, {"ink": network_input(np.pad(small, padding))[None, None]})
        table = table.T[table[4] >= lowest_score]
        table[:, :2] -= table[:, 2:4] / 2
        kept = cv2.dnn.NMSBoxes(table[:, :4].tolist(), table[:, 4].tolist(), lowest_score, 0.6)
        zooms = np.array([small.shape[1] / width, small.shape[0] / height])
        return [self._proposal(table[i], prototypes, zooms, ink.shape) for i in kept[:_MOST_PROPOSALS]]

    @staticmethod
    def _proposal(row: Pixels, prototypes: Pixels, zooms: Pixels, shape: tuple[int, ...]) -> Proposal:
        corner = (row[:2] - _BORDER_PX) / zooms
        box = grown((*corner, *(corner + row[2:4] / zooms)), _MASK_MARGIN_PX / zooms.max(), shape)
        cells = np.einsum("c,chw->hw", row[5:], prototypes)
        # From a pixel of the box to the mask cell under it, centre to centre.
        step = zooms / _MASK_STRIDE
        start = (np.array(box[:2]) + 0.5) * step + _BORDER_PX / _MASK_STRIDE - 0.5
        to_cells = np.array([[step[0], 0, start[0]], [0, step[1], start[1]]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        logits = cv2.warpAffine(cells, to_cells, (box[2] - box[0], box[3] - box[1]), flags=flags)
        return Proposal(float(row[4]), box, logits)
