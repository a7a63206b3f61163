"""A drawing's ink without its paper, as a PNG."""

import io

import cv2
import numpy as np
from PIL import Image

from sherdlab_core.arrays import Pixels
from sherdlab_core.records import MM_PER_INCH

_PAPER_GRAIN = 12  # of 255: what is fainter would leave a haze in the shape of the outline


def transparent_png(image: Pixels, px_per_cm: float | None = None) -> bytes:
    """Laid on white, it gives the image again. With a scale, its resolution makes it life-size."""
    darkest = image if image.ndim == 2 else np.minimum.reduce(cv2.split(image))
    alpha = cv2.threshold(255 - darkest, _PAPER_GRAIN, 0, cv2.THRESH_TOZERO)[1]
    if image.ndim == 2:
        colours = [np.zeros_like(image)]
    else:
        colours = [cv2.divide(channel - darkest, alpha, scale=255) for channel in cv2.split(image)]
    content = io.BytesIO()
    dpi = (px_per_cm * MM_PER_INCH / 10,) * 2 if px_per_cm else None
    Image.fromarray(cv2.merge([*colours, alpha])).save(content, "PNG", dpi=dpi, compress_level=2)
    return content.getvalue()
