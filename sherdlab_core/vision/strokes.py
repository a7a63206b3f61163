"""YOLO proposes, ink decides: hands each connected stroke, whole, to the drawing that covers it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sherdlab_core.arrays import Box, Pixels
from sherdlab_core.geometry import window
from sherdlab_core.vision.detector import Proposal

_FAINTEST_INK = 26
_FEWEST_PX = 40
SPECK_PX = 16
# As a share of the page's length: the detector does not take in more at once.
_LONGEST_WELL_SEEN = 0.45


@dataclass(frozen=True)
class Claim:
    """The ink of one drawing."""

    score: float
    box: Box
    own: Pixels
    """Booleans for the pixels of `box`."""


class Strokes:
    """The connected pieces of ink on a page."""

    def __init__(self, ink: Pixels) -> None:
        # Grainy paper raises the bar. The lighter half of a plate is all paper.
        grain = np.percentile(ink[::5, ::5], (10, 40))
        self.inked = ink > min(110, max(_FAINTEST_INK, grain[1] + 3 * (grain[1] - grain[0])))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(self.inked.view(np.uint8))
        self.labels: Pixels = labels
        self.area_px = stats[:, cv2.CC_STAT_AREA]
        self.boxes = np.concatenate([stats[:, :2], stats[:, :2] + stats[:, 2:4]], axis=1)

    def covered(self, proposal: Proposal) -> Pixels:
        """How many pixels of each stroke the proposal's mask covers."""
        area = window(proposal.box)
        return np.bincount(self.labels[area][(proposal.logits > 0) & self.inked[area]], minlength=len(self.area_px))

    def claims(self, proposals: Sequence[Proposal]) -> list[Claim]:
        """A proposal that repeats a better one's ink gets no claim."""
        distinct = self._distinct(sorted(proposals, key=self._merit, reverse=True))
        if not distinct:
            return []
        cover = np.stack([self.covered(proposal) for proposal in distinct])
        # A stroke that is a real part of two drawings is where they touch.
        needed = cover > 0.25 * cover.sum(axis=1, keepdims=True)
        touching = needed.sum(axis=0) > 1
        holder = np.where(needed.any(axis=0), (cover * needed).argmax(axis=0), cover.argmax(axis=0))
        claims = []
        for index, proposal in enumerate(distinct):
            mine = (holder == index) & ~touching & (cover[index] > 0)
            x0, y0, x1, y1 = proposal.box
            # The more of a stroke the mask covers, the further the stroke may run beyond it.
            share = cover[index] / np.maximum(self.area_px, 1)
            beyond = np.maximum((x0, y0) - self.boxes[:, :2], self.boxes[:, 2:] - (x1, y1)).max(axis=1)
            whole = mine & (share > 0.4) & (beyond <= np.where(share > 0.6, 0.4, 0.15) * max(x1 - x0, y1 - y0))
            whole &= ~self._specks(whole)
            # What runs on into a neighbour, a frame or a rule is cut at the mask's edge.
            cut = needed[index] & ~whole
            if claim := self._claim(proposal, whole, cut, [other for other in distinct if other is not proposal]):
                claims.append(claim)
        return claims

    def _merit(self, proposal: Proposal) -> float:
        """Its score, lowered as far as it cuts through its strokes, and if it was seen from too far or too near."""
        cover = self.covered(proposal)
        wholeness = (cover * cover / np.maximum(self.area_px, 1)).sum() / max(cover.sum(), 1)
        seen_length = proposal.share * max(proposal.logits.shape) / max(self.inked.shape)
        return float(proposal.score * wholeness * proposal.share**0.3 * min(1, _LONGEST_WELL_SEEN / seen_length))

    def _specks(self, whole: Pixels) -> Pixels:
        """Dust outside the box of a drawing's larger strokes, which would stretch its outline."""
        small = whole & (self.area_px < SPECK_PX)
        if not small.any() or not (large := self.boxes[whole & ~small]).size:
            return np.zeros_like(whole)
        outside = np.maximum(large[:, :2].min(axis=0) - self.boxes[:, 2:], self.boxes[:, :2] - large[:, 2:].max(axis=0))
        stray = small & (outside.max(axis=1) > 2)
        # Many of them are a dotted line.
        return np.asarray(stray & (stray.sum() <= 4))

    def _distinct(self, proposals: Sequence[Proposal]) -> list[Proposal]:
        taken = np.zeros_like(self.inked)
        distinct = []
        for proposal in proposals:
            area = window(proposal.box)
            own = (proposal.logits > 0) & self.inked[area]
            count = np.count_nonzero(own)
            if count >= _FEWEST_PX and np.count_nonzero(own & taken[area]) < 0.4 * count:
                taken[area] |= own
                distinct.append(proposal)
        return distinct

    def _claim(self, proposal: Proposal, whole: Pixels, cut: Pixels, others: Sequence[Proposal]) -> Claim | None:
        corners = np.concatenate([self.boxes[whole], [proposal.box]])
        box = (*corners[:, :2].min(axis=0).tolist(), *corners[:, 2:].max(axis=0).tolist())
        own = whole[self.labels[window(box)]]
        if cut.any():
            bar = np.full(self.labels.shape, -1, np.float32)
            for other in others:
                np.maximum(bar[window(other.box)], other.logits, out=bar[window(other.box)])
            area = window(proposal.box)
            part = cut[self.labels[area]] & (proposal.logits > bar[area])
            own[proposal.box[1] - box[1] :, proposal.box[0] - box[0] :][: len(part), : part.shape[1]] |= part
        return tight_claim(proposal.score, box, own)

    def within(self, box: Box) -> Claim | None:
        """The strokes that lie mostly inside `box`; failing that, all the ink inside it."""
        inside = np.bincount(self.labels[window(box)].ravel(), minlength=len(self.area_px))
        whole = inside > 0.8 * self.area_px
        whole[0] = False
        if inside[whole].sum() < 0.3 * inside[1:].sum():
            return tight_claim(0, box, self.inked[window(box)])
        return tight_claim(0, (0, 0, self.labels.shape[1], self.labels.shape[0]), whole[self.labels])


def tight_claim(score: float, box: Box, own: Pixels) -> Claim | None:
    if np.count_nonzero(own) < _FEWEST_PX:
        return None
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(own).view(np.uint8))
    left, top = box[0] + x, box[1] + y
    return Claim(score, (left, top, left + width, top + height), own[y : y + height, x : x + width])
