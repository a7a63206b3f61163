"""Captioned books whose every field is known, to test reading on."""

import html
import io
from dataclasses import dataclass, field
from itertools import pairwise

import cv2
import numpy as np
import pymupdf

from sherdlab_core.files import encoded
from training.generator.chance import Chance
from training.generator.conventions import draw_pottery
from training.generator.languages import Language
from training.generator.pen import Pen
from training.generator.scanner import scanned
from training.generator.vessels import Hand

LAYOUTS = ("key", "two figures", "facing page", "facing table", "catalogue", "cited", "find codes")
PT_PER_CM, _PX_PER_PT = 72 / 2.54, 300 / 72
_LEFT, _RIGHT = 60, 535
_NUMERALS = ((40, "XL"), (10, "X"), (9, "IX"), (5, "V"), (4, "IV"), (1, "I"))
Cell = tuple[float, float, float, float]


@dataclass
class TrueItem:
    page: int
    printed_page: str
    plate: str
    number: str
    box_pt: Cell
    reduction: float
    description: str = ""


def _roman(number: int) -> str:
    return next((sign + _roman(number - value) for value, sign in _NUMERALS if value <= number), "")


def draw_scale_bar(
    page: pymupdf.Page, corner: tuple[float, float], length_pt: float, length: str, style: str, above: bool = False
) -> None:
    """`style` is alternating, blocks or ticked."""
    x, y = corner
    for index, (x0, x1) in enumerate(pairwise(np.linspace(x, x + length_pt, 6).tolist())):
        if style == "ticked":
            page.draw_polyline([(x0, y), (x0, y + 3), (x1, y + 3), (x1, y)], width=0.5)
        elif style == "alternating" or index % 2 == 0:
            page.draw_rect((x0, y, x1, y + 3), fill=(index % 2,), width=0.4)
    for left, text in ((x - 2, "0"), (x + length_pt - 3, length)):
        page.insert_text((left, y - 3 if above else y + 12), text, fontname="helv", fontsize=7)


@dataclass
class _Typesetter:
    chance: Chance
    language: Language
    layout: str
    book: pymupdf.Document = field(default_factory=pymupdf.open)
    items: list[TrueItem] = field(default_factory=list)

    def __post_init__(self) -> None:
        chance, language = self.chance, self.language
        self.series = chance.choice(
            language.figures if self.layout == "two figures" else language.plates + language.figures
        )
        self.is_roman = self.series in language.plates and chance.maybe(0.5)
        self.last_plate, self.first_folio = chance.randint(0, 28), 2 * chance.randint(3, 150)
        self.face, self.size_pt = chance.choice(["tiro", "helv"]), chance.uniform(7, 10)
        self.habit, self.folio_at = (
            chance.choice([(0.5, 1), (1, 1), (1, 0), (0, 1)]),
            chance.choice([(292, 812), (522, 812), (522, 36)]),
        )
        self.hand = Hand(Pen(chance.uniform(2, 3.5)), chance.choice(["black", "hatched", "grey"]), "plain", 0.4)
        self.reduction, self.bar = chance.choice([2, 3, 4]), chance.choice(["alternating", "blocks", "ticked", None])

    def page(self) -> pymupdf.Page:
        page = self.book.new_page()
        page.insert_text(self.folio_at, str(self.first_folio + len(self.book) - 1), fontname=self.face, fontsize=9)
        return page

    def text(self, page: pymupdf.Page, cell: Cell, markup: str) -> None:
        family = "serif" if self.face == "tiro" else "sans-serif"
        style = (
            f"* {{font-family:{family}; font-size:{self.size_pt:.1f}pt}} p {{margin:0 0 5pt}} td {{padding-right:14pt}}"
        )
        page.insert_htmlbox(cell, markup, css=style)

    def plate(self, page: pymupdf.Page, top: float, rows: int) -> list[TrueItem]:
        chance, items = self.chance, []
        self.last_plate += 1
        name, width = _roman(self.last_plate) if self.is_roman else str(self.last_plate), (_RIGHT - _LEFT) / 3
        for index in range(3 * rows):
            while True:
                ink = draw_pottery(
                    chance, self.hand, chance.choice(["whole", "fragment"]), chance.uniform(330, 480)
                ).ink
                height_pt, width_pt = (side / _PX_PER_PT for side in ink.shape)
                if 22 < height_pt < 95 and 50 < width_pt < 0.72 * width:
                    break
            x, y = _LEFT + (index % 3 + 0.5) * width - width_pt / 2, top + index // 3 * 135
            page.insert_image(box := (x, y, x + width_pt, y + height_pt), stream=encoded(cv2.bitwise_not(ink)))
            number, (across, down) = str(index + 1), self.habit
            if self.layout == "find codes":
                number, (across, down) = (
                    f"9{self.last_plate % 10}-{index + 1}-{chance.randint(1, 30)}/{chance.randint(100, 19999)}",
                    (0.5, 1),
                )
            text_pt = pymupdf.get_text_length(number, self.face, self.size_pt)
            corner = (
                x + across * width_pt + (across - 1) * text_pt + 8 * (across - 0.5),
                y + (height_pt + 12 if down else 2),
            )
            page.insert_text(corner, number, fontname=self.face, fontsize=self.size_pt)
            items.append(
                TrueItem(len(self.book), str(self.first_folio + len(self.book) - 1), name, number, box, self.reduction)
            )
        if self.bar:
            cm, length = chance.choice([(5, "5 cm"), (10, "10 cm"), (10, "100 mm"), (10.16, "4 in")])
            corner = (chance.uniform(_LEFT, 360), top + rows * 135)
            draw_scale_bar(page, corner, cm * PT_PER_CM / self.reduction, length, self.bar, chance.maybe(0.5))
        self.items += items
        return items

    def key(self, items: list[TrueItem]) -> str:
        chance, entries = self.chance, []
        cuts = [0, *sorted(chance.sample(range(1, len(items)), 2)), len(items)]
        groups = [items[a:b] for a, b in pairwise(cuts)]
        if len(groups[2]) > 1:  # a list as well as ranges
            groups[0].append(groups[2].pop())
        mark = chance.choice([" ", ": ", ". "])
        for group in groups:
            context = f"{chance.choice(self.language.contexts)} {chance.randint(1, 40)}"
            runs = np.split(
                numbers := np.array([int(item.number) for item in group]), np.flatnonzero(np.diff(numbers) > 1) + 1
            )
            spans = [f"{run[0]}\u2013{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
            entries.append(chance.choice([", ", f" {self.language.conjunction} "]).join(spans) + mark + context)
            for item in group:
                item.description = context
        return "; ".join(entries) + "."

    def caption(self, items: list[TrueItem], key: str = "") -> str:
        ratio = ""
        if not self.bar or self.chance.maybe(0.3):
            ratio = self.language.scale.format(f"1:{self.reduction}")
            if self.layout != "find codes" and self.chance.maybe(0.4):
                odd = self.chance.choice(items)
                odd.reduction = 6
                ratio += "; " + self.language.exception.format(odd.number, "1:6")
            ratio += "."
        mark = self.chance.choice([".", ".", ":", " \u2013"])
        heading = f"<b>{self.series} {items[0].plate}{mark}</b>"
        return f"<p>{heading} {html.escape(self.language.title)}. {key} {ratio}</p>"

    def entry(self, item: TrueItem) -> str:
        chance, language = self.chance, self.language
        form, fabric, context = map(chance.choice, (language.forms, language.fabrics, language.contexts))
        item.description = f"{form}, {fabric}; {context} {chance.randint(1, 40)}"
        if self.layout == "facing table":
            return f"<tr><td>{item.number}</td><td>{item.description.replace('; ', '</td><td>')}</td></tr>"
        if self.layout == "catalogue":
            return f"<p>{self.series} {item.plate}, {language.number} {item.number}: {item.description}.</p>"
        if self.layout == "cited":
            return f"<p>{item.description} ({self.series} {item.plate}{chance.choice('.,:')}{item.number}).</p>"
        return f"<p><b>{item.number}</b> {item.description}.</p>"

    def set(self, plates: int) -> None:
        entries: list[str] = []
        for _ in range(plates):
            facing = self.page().number if self.layout.startswith("facing") else None
            page = self.page()
            for top, rows in ((60, 2), (430, 2)) if self.layout == "two figures" else ((70, 4),):
                items = self.plate(page, top, rows)
                below = (_LEFT, top + rows * 135 + 24, _RIGHT, top + rows * 135 + 70)
                if self.layout == "facing table" and facing is not None:
                    table = f"<table>{''.join(map(self.entry, items))}</table>"
                    self.text(self.book[facing], (_LEFT, 90, _RIGHT, 700), self.caption(items) + table)
                elif facing is not None:
                    self.text(self.book[facing], (_LEFT, 680, _RIGHT, 760), self.caption(items, self.key(items)))
                elif self.layout in ("key", "two figures"):
                    self.text(page, below, self.caption(items, self.key(items)))
                else:
                    self.text(page, below, self.caption(items))
                    entries += map(self.entry, items)
        for start in range(0, len(entries), 28):
            page = self.page()
            self.text(page, (_LEFT, 70, 285, 780), "".join(entries[start : start + 14]))
            self.text(page, (310, 70, _RIGHT, 780), "".join(entries[start + 14 : start + 28]))


def captioned_book(chance: Chance, language: Language, layout: str, plates: int) -> tuple[bytes, list[TrueItem]]:
    """A born-digital PDF, and its items."""
    typesetter = _Typesetter(chance, language, layout)
    typesetter.set(plates)
    return typesetter.book.tobytes(deflate=True, no_new_id=True), typesetter.items


def as_scan(chance: Chance, pdf: bytes) -> bytes:
    """The same book with no text layer, a little askew and worn."""
    with pymupdf.open(stream=io.BytesIO(pdf)) as book, pymupdf.open() as scan:
        for page in book:
            pixmap = page.get_pixmap(dpi=300, colorspace=pymupdf.csGRAY)
            ink = 255 - np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width)
            turn = cv2.getRotationMatrix2D((pixmap.width / 2, pixmap.height / 2), chance.uniform(-0.5, 0.5), 1)
            grey = scanned(chance, cv2.warpAffine(ink, turn, ink.shape[::-1]))
            scan.new_page().insert_image(page.rect, stream=encoded(grey, ".jpg"))
        return bytes(scan.tobytes(no_new_id=True))
