"""Runs the YOLO-seg network, which proposes which strokes belong together."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from sherdlab_core.arrays import Box, Pixels
from sherdlab_core.errors import SherdlabError
from sherdlab_core.geometry import grown
from sherdlab_core.vision.ink import grey_of, network_input, resize
from sherdlab_core.vision.model import Model

_STRIDE = 32
_BORDER_PX = 8
_ULTRALYTICS_GREY = 114
_MASK_MARGIN_PX = 14
_MOST_PROPOSALS = 400


@dataclass(frozen=True)
class Proposal:
    score: float
    box: Box
    """Somewhat larger than the drawing."""
    logits: Pixels
    """For each pixel of `box`: above zero where its ink would belong to this drawing."""
    share: float = 1
    """Of the usual size, at which the page was seen."""


class Detector:
    def __init__(self, model: Model) -> None:
        if model.facts.detector is None:
            raise SherdlabError(f"The model {model.folder} has no detector.")
        self._facts, self._session = model.facts.detector, model.session("detector")

    def _input(self, page: Pixels, size: tuple[int, int]) -> Pixels:
        padding = [(_BORDER_PX, _BORDER_PX + -(side + 2 * _BORDER_PX) % _STRIDE) for side in size[::-1]]
        small = resize(page, *size)
        if self._facts.sees == "ink":
            return network_input(np.pad(small, padding))[None]
        channels = grey_of(small)[None]
        if self._facts.sees == "rgb":
            channels = small.transpose(2, 0, 1) if small.ndim == 3 else channels.repeat(3, axis=0)
        return np.pad(channels, [(0, 0), *padding], constant_values=_ULTRALYTICS_GREY).astype(np.float32) / 255

    def propose(self, ink: Pixels, pixels: Pixels, lowest_score: float, share: float = 1) -> list[Proposal]:
        """Best first, in the pixels of `ink`. `pixels` is the same page as it is printed, at any size.

        The network sees the page at `share` of its usual size.
        """
        height, width = ink.shape
        zoom = share * min(math.sqrt(self._facts.area_px / ink.size), self._facts.longest_px / max(ink.shape))
        size = (max(1, round(width * zoom)), max(1, round(height * zoom)))
        image = self._input(ink if self._facts.sees == "ink" else pixels, size)
        (table,), (prototypes,) = self._session.run(None, {"image": image[None]})
        table = table.T[table[4] >= lowest_score]
        table[:, :2] -= table[:, 2:4] / 2
        kept = cv2.dnn.NMSBoxes(table[:, :4].tolist(), table[:, 4].tolist(), lowest_score, 0.6)
        zooms, stride = np.array(size) / (width, height), image.shape[1] / prototypes.shape[1]
        proposals = (self._proposal(table[i], prototypes, zooms, stride, ink.shape) for i in kept[:_MOST_PROPOSALS])
        return [replace(proposal, share=share) for proposal in proposals]

    @staticmethod
    def _proposal(row: Pixels, prototypes: Pixels, zooms: Pixels, stride: float, shape: tuple[int, ...]) -> Proposal:
        corner = (row[:2] - _BORDER_PX) / zooms
        box = grown((*corner, *(corner + row[2:4] / zooms)), _MASK_MARGIN_PX / zooms.max(), shape)
        cells = np.einsum("c,chw->hw", row[5:], prototypes)
        # From a pixel of the box to the mask cell under it, centre to centre.
        step = zooms / stride
        start = (np.array(box[:2]) + 0.5) * step + _BORDER_PX / stride - 0.5
        to_cells = np.array([[step[0], 0, start[0]], [0, step[1], start[1]]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        logits = cv2.warpAffine(cells, to_cells, (box[2] - box[0], box[3] - box[1]), flags=flags)
        return Proposal(float(row[4]), box, logits)
