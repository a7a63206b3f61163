"""Counts what a person would have to mend in a prediction."""

from collections.abc import Sequence

import numpy as np

from sherdlab_core.geometry import bounds_of, box_of, box_overlaps, mask_of, outline_from, window
from sherdlab_core.records import Drawing
from sherdlab_core.scoring import matched
from sherdlab_core.vision.tracing import TracedPage

_SAME_INK = 0.9


def _hold_the_same_ink(page: TracedPage, first: Drawing, second: Drawing) -> bool:
    """A loose outline by hand and a tight one by the model may both be right."""
    outlines = [outline_from(drawing.outline * page.zooms) for drawing in (first, second)]
    box = box_of(outlines[0] + outlines[1], page.ink.shape[1], page.ink.shape[0])
    a, b = ((mask_of(outline, box) > 0) & page.strokes.inked[window(box)] for outline in outlines)
    return np.count_nonzero(a & b) >= _SAME_INK * np.count_nonzero(a | b)


def corrections(page: TracedPage, found: Sequence[Drawing], truth: Sequence[Drawing]) -> int:
    """One for each drawing to add or delete, each outline to redraw, and each class to set."""
    overlaps = box_overlaps(*([bounds_of(drawing.outline) for drawing in side] for side in (found, truth)))
    partners = matched(overlaps, overlaps.max(axis=1, initial=0).tolist(), 0.3)
    pairs = [(drawing, truth[partner]) for drawing, partner in zip(found, partners, strict=True) if partner >= 0]
    redrawn = sum(not _hold_the_same_ink(page, *pair) for pair in pairs)
    reclassed = sum(given.classes.get(name) != value for given, true in pairs for name, value in true.classes.items())
    return len(found) + len(truth) - 2 * len(pairs) + redrawn + reclassed
