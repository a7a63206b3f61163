"""Ink as the networks see it. Training and serving both go through these functions."""

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels

_PAPER_MAP_PX = 96
_WIDEST_INK_PX = 31  # on the paper map: a darker patch wider than a third of the page is shadow
_GAMMA = ((np.arange(256) / 255) ** 0.6).astype(np.float32)


def grey_of(image: Pixels) -> Pixels:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def ink_of(image: Pixels) -> Pixels:
    """How much darker than the paper round it each pixel is: 0 for paper, 255 for black."""
    grey = grey_of(image)
    step = max(1, max(grey.shape) // (4 * _PAPER_MAP_PX))
    sample: Pixels = np.ascontiguousarray(grey[::step, ::step])
    brightest = max(float(np.percentile(sample, 90)), 32)
    small = shrink(sample, min(1, _PAPER_MAP_PX / max(sample.shape)))
    # Padding lets a gutter shadow at the edge survive the closing that removes the drawings.
    pad = _WIDEST_INK_PX
    padded = cv2.copyMakeBorder(small, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((pad, pad), np.uint8))
    paper = np.maximum(closed[pad:-pad, pad:-pad], round(0.7 * brightest))
    if paper.min() == 255:
        return cv2.bitwise_not(grey)
    return cv2.bitwise_not(cv2.divide(grey, cv2.resize(paper, grey.shape[::-1]), scale=255))


def shrink(image: Pixels, zoom: float) -> Pixels:
    """Resize by `zoom`, averaging so that no hairline falls between two samples."""
    height, width = image.shape[:2]
    return resize(image, max(1, round(width * zoom)), max(1, round(height * zoom)))


def resize(image: Pixels, width: int, height: int) -> Pixels:
    smaller = width < image.shape[1] or height < image.shape[0]
    # Halving has a fast path in OpenCV that other ratios lack.
    while image.shape[1] >= 4 * width and image.shape[0] >= 4 * height:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    method = cv2.INTER_AREA if smaller else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=method)


def network_input(ink: Pixels) -> Pixels:
    """Floats from 0 to 1, with faint lines strengthened. Paper is zero, like the padding."""
    return np.asarray(_GAMMA[ink])


def square_crop(ink: Pixels, side_px: int) -> Pixels:
    """One drawing on a square, stretched half way: a flat rim gets pixels and still looks flat."""
    height, width = ink.shape
    inner = side_px - 8
    ratio = (min(width, height) / max(width, height)) ** 0.5
    short = max(1, round(inner * ratio))
    width, height = (inner, short) if width >= height else (short, inner)
    small = resize(ink, width, height)
    square = np.zeros((side_px, side_px), np.uint8)
    x, y = (side_px - width) // 2, (side_px - height) // 2
    square[y : y + height, x : x + width] = cv2.convertScaleAbs(small, alpha=255 / max(int(small.max()), 64))
    return square


def trimmed(ink: Pixels) -> Pixels:
    """Without the blank paper round it."""
    x, y, width, height = cv2.boundingRect((ink > 24).view(np.uint8))
    return ink[y : y + height, x : x + width] if width else ink
