"""Numbers, captions and body text."""

import io
from functools import cache, lru_cache

import cv2
import numpy as np
import pymupdf
from PIL import Image, ImageDraw, ImageFont

from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import shrink, trimmed
from training.generator.chance import Chance
from training.generator.pen import blank, stamp

FACES = ("tiro", "tiro", "tibo", "tiit", "helv", "helv", "hebo", "cour", "hand")
_PROSE = (
    "the of and in with from rim sherd grave pit layer fabric Plate Fig. Taf. Tav. Abb. Pl. scale 1:3 "
    "Keramik aus der Siedlung ceramica della tomba fosse niveau POTTERY TYPES PERIOD II IV XIX site "
    "excavation trench decorated 1987 (no. 12), cm. Inv. phase A B settlement were found"
)
_MASTER_PX = 40


@cache
def _font(face: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(io.BytesIO(pymupdf.Font(face).buffer), _MASTER_PX)


@lru_cache(maxsize=8192)
def _master(text: str, face: str) -> Pixels:
    sheet = blank(_MASTER_PX * (len(text) + 1), _MASTER_PX * 1.3)
    if face == "hand":
        cv2.putText(sheet, text, (2, 36), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.2, (255,), 3)
    else:
        image = Image.fromarray(sheet)
        ImageDraw.Draw(image).text((2, 0), text, 255, _font(face))
        sheet = np.asarray(image)
    return sheet[:, : np.flatnonzero(sheet.any(0)).max(initial=0) + 2].copy()


def written(text: str, face: str, size_px: float) -> Pixels:
    return shrink(_master(text, face), size_px / _MASTER_PX)


def item_number(chance: Chance, face: str, size_px: float) -> Pixels:
    number = str(chance.randint(1, chance.choice([9, 30, 140])))
    suffix = chance.pick({"": 12, "a": 1, ".": 1, " (1/4)": 0.5, "/87-3": 0.5, " Inv. 204": 0.5})
    return trimmed(written(number + suffix, face, size_px))


def paragraph(chance: Chance, face: str, size_px: float, width_px: float, lines: int) -> Pixels:
    leading = size_px * chance.uniform(1.1, 1.5)
    sheet = blank(width_px, leading * lines + size_px * 0.4)
    words = [written(word, face, size_px) for word in chance.sample(_PROSE.split(), 14)]
    for line in range(lines):
        x = 0.0
        while x + (word := chance.choice(words)).shape[1] < width_px or not x:
            stamp(sheet, word, x, line * leading)
            x += word.shape[1] + size_px * 0.3
    return sheet
