"""Finds the drawings on a page: detector, strokes, classifier and outline, in that order."""

import math

import cv2
import numpy as np

from sherdlab_core.arrays import Box, Pixels
from sherdlab_core.geometry import box_of, grown, mask_of, outline_from, reading_order, window
from sherdlab_core.profiles import Profile
from sherdlab_core.records import A4_LENGTH_MM, Drawing
from sherdlab_core.vision.classifier import Classifier
from sherdlab_core.vision.detector import Detector
from sherdlab_core.vision.ink import ink_of, shrink
from sherdlab_core.vision.model import facts_of, model_folder
from sherdlab_core.vision.outline import outline_round
from sherdlab_core.vision.strokes import Claim, Strokes
from sherdlab_core.vision.tuning import Tuning

# Strokes are traced within these sizes of page: enough to part two that nearly touch, and no more.
_TRACED_PX = (1400, 2400)


class _TracedPage:
    def __init__(self, pixels: Pixels) -> None:
        length = max(pixels.shape[:2])
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
        # Whole ratios have a fast path in OpenCV.
        ratio = math.ceil(length / _TRACED_PX[1]) if length > _TRACED_PX[0] else 1 / math.ceil(_TRACED_PX[0] / length)
        self.ink = ink_of(shrink(grey, 1 / ratio))
        self.zooms = np.array(self.ink.shape[::-1]) / grey.shape[::-1]
        self.strokes = Strokes(self.ink)


class Finder:
    """Safe to call from several threads."""

    def __init__(self, profile: Profile, tuning: Tuning) -> None:
        folder = model_folder(profile.model)
        facts = facts_of(folder)
        self.profile, self._tuning = profile, tuning
        self._detector = Detector(folder / "detector.onnx", facts.page_area_px)
        self._classifier = Classifier(folder / "classifier.onnx", facts)
        # Other settings give other predictions, so they are part of the version.
        self.version = facts.version
        if tuning != Tuning():
            self.version += f"-c{tuning.confidence:g}-m{tuning.margin_mm:g}"

    def find(self, pixels: Pixels) -> list[Drawing]:
        """The drawings on a grey or RGB page, in reading order."""
        page = _TracedPage(pixels)
        # Confidence is the geometric mean of two scores, so nothing below its square can reach it.
        proposals = self._detector.propose(page.ink, max(0.02, self._tuning.confidence**2))
        drawings = [self._drawing(page, claim) for claim in page.strokes.claims(proposals)]
        drawings = [drawing for drawing in drawings if (drawing.confidence or 0) >= self._tuning.confidence]
        return [drawings[index] for index in reading_order([drawing.outline for drawing in drawings])]

    def find_in(self, pixels: Pixels, box: Box) -> Drawing | None:
        """The one drawing that a person has put a box round, or `None` if the box is blank."""
        page = _TracedPage(pixels)
        traced = grown(np.array(box) * np.tile(page.zooms, 2), 0, page.ink.shape)
        claim = page.strokes.within(traced)
        if claim is None:
            return None
        # A box takes in the item number too. The detector knows it from the drawing, if it sees the drawing.
        alone = np.zeros_like(page.ink)
        alone[window(claim.box)] = page.ink[window(claim.box)] * claim.own
        for proposed in page.strokes.claims(self._detector.propose(alone, 0.05)[:1]):
            if np.count_nonzero(proposed.own) > 0.85 * np.count_nonzero(claim.own) and _mostly_fills(
                proposed.box, claim.box
            ):
                claim = proposed
        drawing = self._drawing(page, claim)
        return Drawing(drawing.outline, drawing.classes)

    def _drawing(self, page: _TracedPage, claim: Claim) -> Drawing:
        points = outline_round(claim, page.strokes, self._tuning.margin_mm * max(page.ink.shape) / A4_LENGTH_MM)
        traced = outline_from(points)
        box = box_of(traced, page.ink.shape[1], page.ink.shape[0])
        judgement = self._classifier.judge(page.ink[window(box)] & mask_of(traced, box))
        classes = {
            group.name: judgement.classes[group.name]
            for group in self.profile.classes
            if judgement.classes.get(group.name) in group.values
        }
        confidence = round(math.sqrt(claim.score * judgement.wanted), 3)
        return Drawing(outline_from(points / page.zooms), classes, confidence=confidence)


def _mostly_fills(inner: Box, outer: Box) -> bool:
    share = (inner[2] - inner[0]) * (inner[3] - inner[1]) / ((outer[2] - outer[0]) * (outer[3] - outer[1]))
    return 0.55 < share <= 1
