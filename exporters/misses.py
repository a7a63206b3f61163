"""misses.png: each of a model's mistakes in its surroundings."""

import io
from collections.abc import Sequence
from functools import cache

import numpy as np
import pymupdf_fonts
from PIL import Image, ImageDraw, ImageFont

from sherdlab_core.arrays import Pixels
from sherdlab_core.geometry import box_of, grown, window
from sherdlab_core.records import Outline
from sherdlab_core.vision.ink import shrink

MOST_TILES = 200
MISSED, SPURIOUS, MISCLASSED = "#D55E00", "#0072B2", "#B0179B"
_TILE_PX, _LABEL_PX, _COLUMNS = 280, 36, 5


@cache
def _font_file() -> bytes:
    return bytes(pymupdf_fonts.myfont("notos"))


def _blank(label: str, colour: str) -> Image.Image:
    image = Image.new("RGB", (_TILE_PX, _TILE_PX + _LABEL_PX), "white")
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, image.width - 1, image.height - 1), outline="#CCCCCC")
    pen.multiline_text((4, _TILE_PX), label, colour, ImageFont.truetype(io.BytesIO(_font_file()), 12), spacing=3)
    return image


def tile(pixels: Pixels, outline: Outline, colour: str, fault: str, place: str) -> Image.Image:
    x0, y0, x1, y1 = box_of(outline, pixels.shape[1], pixels.shape[0])
    box = grown((x0, y0, x1, y1), 0.25 * max(x1 - x0, y1 - y0), pixels.shape)
    zoom = (_TILE_PX - 4) / max(box[2] - box[0], box[3] - box[1])
    small = shrink(pixels[window(box)], zoom)
    corner = (_TILE_PX - np.array(small.shape[1::-1])) // 2
    image = _blank(f"{fault}\n{place[-42:]}", colour)
    image.paste(Image.fromarray(small), corner.tolist())
    ImageDraw.Draw(image).polygon(((np.array(outline) - box[:2]) * zoom + corner).ravel().tolist(), None, colour, 2)
    return image


def contact_sheet(tiles: Sequence[Image.Image], count: int) -> Pixels:
    """`count` is that of all mistakes, of which `tiles` are the first."""
    if count > len(tiles) or not tiles:
        tiles = [*tiles, _blank(f"and {count - len(tiles)} more" if tiles else "No mistakes", "black")]
    width, height = tiles[0].size
    sheet = Image.new("RGB", (width * min(len(tiles), _COLUMNS), height * -(-len(tiles) // _COLUMNS)), "white")
    for index, image in enumerate(tiles):
        sheet.paste(image, (index % _COLUMNS * width, index // _COLUMNS * height))
    return np.asarray(sheet)
