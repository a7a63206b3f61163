"""Reads one line of lettering with RapidOCR's recognition network.

Its own pipeline finds lines with a second network, which is slow and misses item numbers, and it hides the
probabilities that tell a 3 from an 8. So the network in its wheel is run directly.
"""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import resize
from sherdlab_core.vision.model import session

_HEIGHT_PX, _STEP_PX, _WIDEST_PX = 48, 8, 3200
_LOOK_ALIKES = {"0": "OoØQD°", "1": "lI|!/i[]", "2": "Zz", "5": "Ss", "7": "T", "8": "B&", "9": "q"}
_IN_NUMBERS = {letter: digit for digit, letters in _LOOK_ALIKES.items() for letter in letters}
_IN_NUMBERS |= dict.fromkeys(" .,'·-_:*", "")


@cache
def _network_file() -> Path:
    return Path(str(distribution("rapidocr").locate_file("rapidocr/models/PP-OCRv6_rec_small.onnx")))


@cache
def _alphabet() -> tuple[list[str], list[int]]:
    """The blank and the letters of European print, and their columns in the network's output."""
    letters = ["", *session(_network_file()).get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
    columns = [index for index, letter in enumerate(letters) if letter < "\u2190" or "\uff01" <= letter <= "\uff5e"]
    return [
        # Full-width forms, and numerals such as XII that are one sign, become plain letters.
        unicodedata.normalize("NFKC" if letters[index] >= "\u2160" else "NFC", letters[index])
        for index in columns
    ], columns


@cache
def _likelihoods() -> Pixels:
    """A speck makes an accent of nothing, so the rarer letters must be plain to see."""
    return np.array(
        [
            1 if letter < "\x80" else 0.5 if letter < "\u0100" or letter >= "\u2000" else 0.1
            for letter in _alphabet()[0]
        ],
        np.float32,
    )


@dataclass(frozen=True)
class Reading:
    steps: Pixels
    """For each narrow slice of the line, from the left, the probability of each letter."""
    step_px: float

    def letters(self) -> list[tuple[str, float, float]]:
        """Each likeliest letter, with its probability and the x of its middle."""
        best, alphabet = self.steps.argmax(axis=1), _alphabet()[0]
        fresh = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        return [(alphabet[best[at]], float(self.steps[at, best[at]]), (at + 0.5) * self.step_px) for at in fresh]

    @property
    def text(self) -> str:
        return " ".join("".join(letter for letter, _, _ in self.letters()).split())

    @property
    def sureness(self) -> float:
        return float(np.mean([chance for _, chance, _ in self.letters()] or [0]))

    def as_numbers(self) -> dict[str, float]:
        """The likeliest readings if this is known to be an item number, in which an l is a 1."""
        alphabet, paths = _alphabet()[0], {("", ""): 1.0}
        for step in self.steps:
            longer: dict[tuple[str, str], float] = defaultdict(float)
            for index in np.flatnonzero(step > 0.003):
                letter = _IN_NUMBERS.get(alphabet[index], alphabet[index])
                for (text, last), chance in paths.items():
                    longer[text + letter * (letter != last), letter] += chance * float(step[index])
            paths = dict(sorted(longer.items(), key=lambda path: -path[1])[:24])
        readings: dict[str, float] = defaultdict(float)
        for (text, _), chance in paths.items():
            readings[text] += chance
        return readings


def recognise(ink: Pixels, stretch: float = 1) -> Reading:
    """`ink` is one line, with a little paper round it."""
    height, width = ink.shape
    width_px = min(_WIDEST_PX, max(_STEP_PX, round(stretch * width * _HEIGHT_PX / height)))
    small = resize(ink, width_px, _HEIGHT_PX) if height > _HEIGHT_PX else _enlarged(ink, width_px)
    small = np.pad(small, ((0, 0), (0, -width_px % _STEP_PX)))
    grey = 1 - small.astype(np.float32) * np.float32(2 / max(int(small.max()), 40))
    (steps,) = session(_network_file()).run(None, {"x": grey[None, None].repeat(3, axis=1)})[0]
    return Reading(steps[:, _alphabet()[1]] * _likelihoods(), _STEP_PX * width / width_px)


def _enlarged(ink: Pixels, width_px: int) -> Pixels:
    return cv2.resize(ink, (width_px, _HEIGHT_PX), interpolation=cv2.INTER_CUBIC)
