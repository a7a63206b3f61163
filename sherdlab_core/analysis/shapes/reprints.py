"""Finds the same drawing in two books, at any size and in either hand. Two drawings of one form are not that."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sherdlab_core.analysis.shapes.spaces import search
from sherdlab_core.arrays import Pixels
from sherdlab_core.parallel import in_parallel
from sherdlab_core.vision.ink import resize

STAMP_PX = 96
_MARGIN_PX = 6
_CANDIDATES = 8
_LEAST_ROUGH_LIKENESS = 0.8
_LIKENESS_OF_LINES, _LIKENESS_OF_SOLIDS = 0.9, 0.99
_MOST_STRETCH = 0.12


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
    levels = np.sqrt(np.pad(ink, _MARGIN_PX), dtype=np.float32)
    return np.asarray(cv2.GaussianBlur(levels, (0, 0), 0.8) - cv2.GaussianBlur(levels, (0, 0), 2.5))


def _likeness(first: Pixels, second: Pixels) -> float:
    """The correlation of the strokes, once one drawing is laid on the other as well as it can be."""
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3)
    warp, everywhere = np.eye(2, 3, dtype=np.float32), np.ones((STAMP_PX + 2 * _MARGIN_PX,) * 2, np.uint8)
    try:
        return cv2.findTransformECC(_detail(first), _detail(second), warp, cv2.MOTION_AFFINE, stop, everywhere, 1)[0]
    except cv2.error:  # as it says that they do not fit at all
        return 0


def _least_likeness(ink: Pixels) -> float:
    """Black silhouettes have little that tells them apart, and must agree more closely."""
    solid = np.count_nonzero(ink >= 0.9 * ink.max()) / max(1, np.count_nonzero(ink))
    return _LIKENESS_OF_LINES + (_LIKENESS_OF_SOLIDS - _LIKENESS_OF_LINES) * solid**2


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
    rough = np.c_[[_rough(ink) for ink in inks], proportions]
    distances, indices = search(rough, _CANDIDATES, rough[: len(stamps)])
    is_close = distances**2 < 2 * (1 - _LEAST_ROUGH_LIKENESS)
    is_close &= np.abs(proportions[indices] - proportions[: len(stamps), None]) < _MOST_STRETCH
    candidates = sorted(
        {
            (min(first, second), max(first, second), is_mirrored)
            for first, at in zip(np.nonzero(is_close)[0].tolist(), indices[is_close].tolist(), strict=True)
            for is_mirrored, second in [divmod(at, len(stamps))]
            if books[first] != books[second]
        }
    )
    scores = in_parallel(lambda pair: _likeness(inks[pair[0]], inks[pair[1] + pair[2] * len(stamps)]), candidates)
    found: dict[tuple[int, int], float] = {}
    for (first, second, _), likeness in zip(candidates, scores, strict=True):
        if likeness >= found.get((first, second), _least_likeness(inks[first])):
            found[first, second] = likeness
    return [Reprint(*pair, likeness) for pair, likeness in found.items()]
