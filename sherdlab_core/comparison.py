"""What a model found on a page, beside what is really there."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sherdlab_core.arrays import Box, Pixels
from sherdlab_core.geometry import box_of, box_overlaps, mask_of
from sherdlab_core.profiles import Profile
from sherdlab_core.records import Drawing
from sherdlab_core.scoring import OVERLAPS, Confusion, matched

Classes = dict[str, str]
NO_ANSWER = "NONE"


@dataclass(frozen=True)
class Comparison:
    confidences: Pixels
    box_hits: Pixels
    """A row for each found drawing, and a column for each of `OVERLAPS`."""
    mask_hits: Pixels
    true_count: int
    missed: list[Drawing]
    spurious: list[Drawing]


def _mask_overlap(first: Drawing, second: Drawing, size: tuple[int, int]) -> float:
    both = box_of(first.outline + second.outline, *size)
    a, b = mask_of(first.outline, both), mask_of(second.outline, both)
    return np.count_nonzero(a & b) / max(1, np.count_nonzero(a | b))


def compared(
    found: Sequence[Drawing], truth: Sequence[Drawing], size: tuple[int, int], confidence: float
) -> Comparison:
    """`missed` and `spurious` are by boxes at an overlap of 0.5, among those found with `confidence` or more."""

    def boxes(drawings: Sequence[Drawing]) -> list[Box]:
        return [box_of(drawing.outline, *size) for drawing in drawings]

    confidences = [drawing.confidence or 0 for drawing in found]
    of_boxes = box_overlaps(boxes(found), boxes(truth))
    of_masks = np.zeros_like(of_boxes)
    for row, column in np.argwhere(of_boxes > 0):
        of_masks[row, column] = _mask_overlap(found[row], truth[column], size)
    by_box, by_mask = (
        np.array([matched(overlaps, confidences, least) for least in OVERLAPS], int).T
        for overlaps in (of_boxes, of_masks)
    )
    kept = {row: partner for row, partner in enumerate(by_box[:, 0]) if confidences[row] >= confidence}
    missed = [drawing for column, drawing in enumerate(truth) if column not in kept.values()]
    spurious = [found[row] for row, partner in kept.items() if partner < 0]
    return Comparison(np.array(confidences), by_box >= 0, by_mask >= 0, len(truth), missed, spurious)


def confusions(profile: Profile, pairs: Iterable[tuple[Classes, Classes]]) -> dict[str, Confusion]:
    """From each drawing's true and given classes. A class that the truth leaves open is not judged."""
    counts = Counter((name, value, given.get(name, NO_ANSWER)) for true, given in pairs for name, value in true.items())
    heads = {}
    for group in profile.classes:
        unanswered = any(counts[group.name, true, NO_ANSWER] for true in group.values)
        answers = [*group.values, *[NO_ANSWER] * unanswered]
        table = {true: {given: counts[group.name, true, given] for given in answers} for true in group.values}
        if any(any(row.values()) for row in table.values()):
            heads[group.name] = Confusion(table)
    return heads
