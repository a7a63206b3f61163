"""Tells a plate that is printed sideways. The model takes hardly any drawing for one while it lies on its side."""

import math
from collections.abc import Iterable

import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.geometry import area_px
from sherdlab_core.reading.sighting import Sighting
from sherdlab_core.records import Drawing
from sherdlab_core.vision.finder import Finder
from sherdlab_core.vision.tracing import TracedPage

_SURE = 0.97
# A wrong turn is worse than none, so the turned page must do this many times better.
_CLEARLY = 2


def _weight(drawings: Iterable[Drawing]) -> float:
    """Drawings that stand on their heads count half, which tells the one turn from the other."""
    return sum(
        (drawing.confidence or 0)
        * math.sqrt(area_px(drawing.outline))
        / (1 + (drawing.classes["position"] == "BOTTOM"))
        for drawing in drawings
        if "position" in drawing.classes
    )


def turns_for(pixels: Pixels, as_it_is: Sighting, finder: Finder) -> int:
    """The quarter turns, anticlockwise, that set the page upright."""
    sides = np.diff(np.reshape(as_it_is.others, (-1, 2, 2)), axis=1)[:, 0]
    unexplained = sides[(sides.max(axis=1) > 0.03 * max(pixels.shape)) & (sides.min(axis=1) > 0.01 * max(pixels.shape))]
    found = [item.drawing for item in as_it_is.items]
    knows_up = any(group.name == "position" for group in finder.profile.classes)
    if not knows_up or unexplained.prod(axis=1).sum() <= 0.5 * sum(area_px(drawing.outline) for drawing in found):
        return 0
    weights = {0: _CLEARLY * _weight(found)}
    for turns in (3, 1):
        page = TracedPage(np.ascontiguousarray(np.rot90(pixels, turns)))
        if not (drawings := [entry.drawing for entry in finder.find(page).found]):
            break  # on their heads they would have been found too
        if any((drawing.confidence or 0) > _SURE for drawing in drawings):
            weights[turns] = _weight(drawings)
    return max(weights, key=weights.__getitem__)
