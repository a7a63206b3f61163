"""Finds the same drawing in two books, at any size and in either hand. Two drawings of one form are not that."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sherdlab_core.analysis.shapes.spaces import search
from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import resize

STAMP_PX = 96
_CANDIDATES = 4
_LEAST_ROUGH_LIKENESS = 0.8
_LEAST_LIKENESS = 0.93
_MOST_STRETCH = 0.06


@dataclass(frozen=True, slots=True)
class Stamp:
    """A small copy of a drawing's ink, squashed square."""

    ink: Pixels
    width_per_height: float


@dataclass(frozen=True, slots=True)
class Reprint:
    first: int
    second: int
    likeness: float


def _detail(ink: Pixels) -> Pixels:
    """The strokes without the broad tones, which all drawings of one form share."""
    levels = np.sqrt(np.pad(ink, 6), dtype=np.float32)
    return np.asarray(cv2.GaussianBlur(levels, (0, 0), 0.8) - cv2.GaussianBlur(levels, (0, 0), 2.5))


def likeness(first: Pixels, second: Pixels) -> float:
    """The correlation of the strokes, once one drawing is laid on the other as well as it can be."""
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3)
    start = np.eye(2, 3, dtype=np.float32)
    try:
        return cv2.findTransformECC(_detail(first), _detail(second), start, cv2.MOTION_AFFINE, stop, None, 1)[0]  # type: ignore[call-overload, no-any-return]
    except cv2.error:  # as it says that they do not fit at all
        return 0


def _rough(ink: Pixels) -> Pixels:
    small: Pixels = cv2.GaussianBlur(np.sqrt(resize(ink, 16, 16), dtype=np.float32), (0, 0), 0.7).ravel()
    small -= small.mean()
    return small / max(float(np.linalg.norm(small)), 1e-6)


def reprints_among(stamps: Sequence[Stamp], books: Sequence[Hashable]) -> list[Reprint]:
    """`books` names the book of each stamp."""
    if len(set(books)) < 2:
        return []
    # Where there is no section, nothing has turned both copies the same way.
    inks = [stamp.ink for stamp in stamps] + [stamp.ink[:, ::-1] for stamp in stamps]
    proportions = np.log([stamp.width_per_height for stamp in stamps] * 2)
    rough = np.c_[[_rough(ink) for ink in inks], 2 * proportions]
    distances, indices = search(rough, _CANDIDATES + 2, rough[: len(stamps)])
    is_close = distances**2 < 2 * (1 - _LEAST_ROUGH_LIKENESS)
    is_close &= np.abs(proportions[indices] - proportions[: len(stamps), None]) < _MOST_STRETCH
    best: dict[tuple[int, int], float] = {}
    for first, at in zip(np.nonzero(is_close)[0].tolist(), indices[is_close].tolist(), strict=True):
        second = at % len(stamps)
        pair = (min(first, second), max(first, second))
        if books[first] != books[second] and best.get(pair, 0) < _LEAST_LIKENESS:
            best[pair] = likeness(inks[first], inks[at])
    return [Reprint(*pair, score) for pair, score in sorted(best.items()) if score >= _LEAST_LIKENESS]
