"""The main view of a drawing, at one size and turned one way."""

from dataclasses import dataclass

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import UnreadableError
from sherdlab_core.vision.classifier import Classifier
from sherdlab_core.vision.ink import ink_of, shrink, trimmed
from sherdlab_core.vision.model import Model

_SMALLEST_PX, _LARGEST_PX = 400, 640
_FAINTEST = 20
_BRIDGE = 0.015
"""Strokes that are this close, as a share of the drawing's size, belong together."""


@dataclass(frozen=True, slots=True)
class View:
    ink: Pixels
    """0 for paper. Any section is on the left."""
    is_sectioned: bool


def runs(flags: Pixels) -> list[tuple[int, int]]:
    """Where each stretch of true values starts, and where it has ended."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def _cropped(ink: Pixels) -> Pixels:
    x, y, width, height = cv2.boundingRect(ink)
    return ink[y : y + height, x : x + width]


def _strokes(image: Pixels) -> Pixels:
    ink = trimmed(ink_of(image))
    longest_px = max(ink.shape)
    if (pen_px := longest_px // (2 * _LARGEST_PX)) > 1:  # else a hairline would fade away
        ink = cv2.dilate(ink, np.ones((pen_px, pen_px), np.uint8))
    ink = shrink(ink, min(max(longest_px, _SMALLEST_PX), _LARGEST_PX) / longest_px)
    return _cropped(ink * (ink > max(_FAINTEST, 0.15 * ink.max())))


def _bridge_px(ink: Pixels) -> int:
    return int(_BRIDGE * max(ink.shape)) | 1


def groups_of(ink: Pixels) -> tuple[Pixels, Pixels]:
    """For each pixel the number of its group of strokes, from 1, and the width and height of each group."""
    _, groups, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(ink, np.ones((_bridge_px(ink),) * 2, np.uint8)))
    return groups, boxes[1:, 2:4]


def _without_the_rest(ink: Pixels) -> Pixels:
    """Drops dust and numbers, and the plans and scale bars above and below."""
    groups, sizes = groups_of(ink)
    ink = ink * np.r_[False, (sizes >= 0.25 * sizes.max(axis=0)).any(axis=1)][groups]
    rows = cv2.morphologyEx(ink.max(axis=1), cv2.MORPH_CLOSE, np.ones(_bridge_px(ink), np.uint8)).ravel()
    views = [_cropped(ink[top:bottom]) for top, bottom in runs(rows > 0)]
    views = [view for view in views if len(view) >= 0.25 * max(map(len, views))]
    # A plan or a lid stands above its vessel.
    return [view for view in views if view.shape[1] >= 0.8 * max(other.shape[1] for other in views)][-1]


def view_of(image: Pixels) -> View:
    """`image` shows one drawing, mouth up."""
    ink = _strokes(image)
    if not ink.size or min((ink := _without_the_rest(ink)).shape) < 4:
        raise UnreadableError("it shows no drawing")
    sides = Classifier(Model.named("pottery")).judge(ink)["rotation"]
    side = max(sides, key=sides.__getitem__)
    return View(np.ascontiguousarray(ink[:, ::-1]) if side == "RIGHT" else ink, side != "NO_SECTION")
