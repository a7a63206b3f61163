"""catalogue.pdf: the drawings at their printed size, packed, each labelled with its id and source."""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pymupdf_fonts
import rectpack
from reportlab import rl_config
from reportlab.lib import pagesizes
from reportlab.lib.units import inch, mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from exporters.entries import Entry
from sherdlab_core.arrays import Pixels
from sherdlab_core.deriving import plate_of
from sherdlab_core.errors import SherdlabError
from sherdlab_core.files import encoded
from sherdlab_core.records import A4_LENGTH_MM
from sherdlab_core.vision.ink import shrink

PAPERS = {
    "A3": pagesizes.A3,
    "A4": pagesizes.A4,
    "A5": pagesizes.A5,
    "Letter": pagesizes.LETTER,
    "Legal": pagesizes.LEGAL,
}
_MARGIN_PT = 14 * mm
_SMALLEST_SHEET_PT = 80 * mm
_GAP_PT = 12
_FONT_PT = 6.5
_LINE_PT = 8
_NARROWEST_PT = 96
_LONGEST_LABEL = 300
_PRINT_DPI = 300
# Packing time grows with the square of the count, and packing in runs keeps the books' order.
_PACKED_TOGETHER = 400


def paper_size(name: str) -> tuple[float, float]:
    for known, size in PAPERS.items():
        if known.casefold() == name.casefold():
            return size
    raise SherdlabError(f"There is no paper size {name!r}. Choose from {', '.join(PAPERS)}.")


@cache
def _font() -> str:
    """Noto Sans: Latin with all accents, Greek and Cyrillic."""
    pdfmetrics.registerFont(TTFont("NotoSans", io.BytesIO(pymupdf_fonts.myfont("notos"))))
    return "NotoSans"


@dataclass(frozen=True, slots=True)
class Figure:
    """A crop that waits on disk for its place, so that a large catalogue needs no more memory."""

    entry: Entry
    file: Path
    width_pt: float
    height_pt: float


def figure_of(entry: Entry, crop: Pixels, scratch: Path) -> Figure:
    sheet = entry.verdict.page.sheet
    length_px = max(sheet.width_px, sheet.height_px)
    # An image that was shrunk for the web keeps its scan's dpi, and would print as a speck.
    dpi = (
        min(sheet.dpi, length_px / (_SMALLEST_SHEET_PT / inch)) if sheet.dpi else length_px / (A4_LENGTH_MM * mm / inch)
    )
    file = scratch / f"{entry.id}.jpg"
    # reportlab embeds a JPEG as it is; anything else it decodes and packs again.
    file.write_bytes(encoded(shrink(crop, _PRINT_DPI / dpi) if dpi > 1.3 * _PRINT_DPI else crop, ".jpg"))
    return Figure(entry, file, crop.shape[1] * inch / dpi, crop.shape[0] * inch / dpi)


@dataclass(frozen=True, slots=True)
class _Card:
    figure: Figure
    zoom: float
    lines: list[str]
    width_pt: float

    @property
    def height_pt(self) -> float:
        return self.figure.height_pt * self.zoom + len(self.lines) * _LINE_PT + 2


def _text_pt(text: str) -> float:
    return pdfmetrics.stringWidth(text, _font(), _FONT_PT)


def _wrapped(text: str, width_pt: float) -> Iterator[str]:
    """Breaks at a space where there is one: file names often have none."""
    text = " ".join(text[:_LONGEST_LABEL].split())
    while _text_pt(text) > width_pt:
        end = next(end for end in range(2, len(text) + 1) if _text_pt(text[:end]) > width_pt) - 1
        end = text.rfind(" ", end // 2, end + 1) + 1 or end
        yield text[:end].rstrip()
        text = text[end:]
    yield text


def _card(figure: Figure, room: tuple[int, int]) -> _Card:
    entry = figure.entry
    sheet, number = entry.verdict.page.sheet, entry.drawing.fields.get("number")
    plate = plate_of(entry.drawing, entry.verdict.statement)
    source = f"{sheet.source_name} p.{sheet.number}" + f", pl.{plate}" * bool(plate) + f", no.{number}" * bool(number)
    zoom = min(1, room[0] / figure.width_pt)
    while True:
        width_pt = min(room[0], max(figure.width_pt * zoom, _NARROWEST_PT, _text_pt(entry.id)))
        label = [entry.id, source, *([f"reduced to {math.floor(zoom * 100)}%"] if zoom < 1 else [])]
        card = _Card(figure, zoom, [line for text in label for line in _wrapped(text, width_pt)], width_pt)
        if card.height_pt <= room[1]:
            return card
        zoom *= 1 - max(0.005, (card.height_pt - room[1]) / (figure.height_pt * zoom))


def _packed(cards: Sequence[_Card], room: tuple[int, int]) -> Iterator[list[tuple[_Card, int, int]]]:
    """Each page's cards, with their distances from its left and top."""
    for start in range(0, len(cards), _PACKED_TOGETHER):
        packer = rectpack.newPacker(
            bin_algo=rectpack.PackingBin.BFF,
            pack_algo=rectpack.MaxRectsBl,
            sort_algo=rectpack.SORT_NONE,
            rotation=False,
        )
        packer.add_bin(room[0] + _GAP_PT, room[1] + _GAP_PT, count=math.inf)
        for index, card in enumerate(cards[start : start + _PACKED_TOGETHER], start):
            packer.add_rect(math.ceil(card.width_pt) + _GAP_PT, math.ceil(card.height_pt) + _GAP_PT, index)
        packer.pack()
        for page in packer:
            yield [(cards[place.rid], place.x, place.y) for place in page]


def _draw(canvas: Canvas, card: _Card, left_pt: float, top_pt: float) -> None:
    width_pt, height_pt = card.figure.width_pt * card.zoom, card.figure.height_pt * card.zoom
    middle, foot = left_pt + card.width_pt / 2, top_pt - height_pt
    canvas.drawImage(str(card.figure.file), middle - width_pt / 2, foot, width_pt, height_pt)
    for row, line in enumerate(card.lines, 1):
        canvas.setFillGray(0 if row == 1 else 0.35)
        canvas.drawCentredString(middle, foot - row * _LINE_PT, line)


def write_catalogue_pdf(file: Path, figures: Sequence[Figure], paper: tuple[float, float]) -> None:
    rl_config.useA85 = 0
    room = (int(paper[0] - 2 * _MARGIN_PT), int(paper[1] - 2 * _MARGIN_PT))
    canvas = Canvas(str(file), paper, invariant=True)
    canvas.setTitle("Catalogue")
    for number, page in enumerate(list(_packed([_card(figure, room) for figure in figures], room)) or [[]], 1):
        canvas.setFont(_font(), _FONT_PT)
        for card, x, y in page:
            _draw(canvas, card, _MARGIN_PT + x, paper[1] - _MARGIN_PT - y)
        unreviewed = any(not card.figure.entry.verdict.accepted for card, _, _ in page)
        canvas.setFillGray(0.35)
        canvas.drawString(_MARGIN_PT, _MARGIN_PT / 2, "No drawings" if not page else "Unreviewed" * unreviewed)
        canvas.drawRightString(paper[0] - _MARGIN_PT, _MARGIN_PT / 2, str(number))
        canvas.showPage()
    canvas.save()
