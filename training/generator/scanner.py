"""What paper, press and scanner do to clean ink."""

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import resize, shrink
from training.generator.chance import Chance


def scanned(chance: Chance, ink: Pixels) -> Pixels:
    """A grey image, as a file would hold it, of the same size as `ink`."""
    height, width = ink.shape
    if chance.maybe(0.35):
        return cv2.bitwise_not(ink)
    if chance.maybe(0.25):  # strokes that fade and break
        fading = cv2.add(chance.noise(ink.shape, chance.spread(2, 30)), np.full_like(ink, chance.randint(70, 180)))
        ink = cv2.multiply(ink, fading, scale=1 / 255)
    if chance.maybe(0.35):
        ink = resize(shrink(ink, chance.uniform(0.28, 0.8)), width, height)
    if chance.maybe(0.1):  # a one-bit scan
        return cv2.threshold(ink, chance.randint(20, 55), 255, cv2.THRESH_BINARY_INV)[1]
    if chance.maybe(0.15):  # the other side shows through
        ink = cv2.addWeighted(ink, 1, cv2.blur(cv2.flip(ink, 1), (5, 5)), chance.uniform(0.03, 0.12), 0)
    paper = chance.choice([255, 255, chance.uniform(185, 255)])
    grey = cv2.addWeighted(
        ink,
        -paper / 255 * chance.uniform(0.6, 1),
        chance.noise(ink.shape, chance.choice([1, 2, 4])),
        -chance.uniform(0, 0.07),
        paper,
    )
    if chance.maybe(0.2):
        shadow = 1 - chance.uniform(0.1, 0.5) * np.exp(-np.arange(width) / (width * chance.uniform(0.02, 0.12)))
        grey = (grey * shadow[:: chance.choice([1, -1])].astype(np.float32)).astype(np.uint8)
    if chance.maybe(0.25):
        for _ in range(chance.randint(1, 2 + ink.size // 8000)):
            cv2.circle(grey, (chance.randrange(width), chance.randrange(height)), chance.randint(0, 2), (60,), -1)
    if chance.maybe(0.3):
        _, jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, chance.randint(25, 80)])
        grey = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    return grey
