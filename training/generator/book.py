"""A small book to try sherdlab on."""

from pathlib import Path

import cv2
import pymupdf

from sherdlab_core.files import encoded, write_atomically
from training.generator.captioned import PT_PER_CM, draw_scale_bar
from training.generator.chance import Chance
from training.generator.conventions import draw_pottery
from training.generator.lettering import written
from training.generator.pen import Pen, blank, stamp
from training.generator.vessels import Hand

_A4_PX = (2480, 3508)  # at 300 dpi
_MARGIN_PX = 220
_PLATES = (
    (
        "Whole vessels. 1\u20134 house 2; 5, 9 well; 6\u20138 pit 3",
        Hand(Pen(3.4), "black", "stippled", 0.9),
        ("whole",),
        3,
    ),
    (
        "Rims, walls and bases. 1\u20136 ditch, upper fill; 7\u201311 ditch, lower fill",
        Hand(Pen(3), "black", "washed", 0.8),
        ("fragment", "fragment", "section and face"),
        5,
    ),
    (
        "Vessels from the graves. 1\u20133 grave 7; 4\u20139 grave 12",
        Hand(Pen(3.4), "hatched", "plain", 0.7),
        ("whole", "elevation"),
        3,
    ),
)
_PREFACE = (
    "Pottery from an imaginary site\n\n"
    "sherdlab drew the vessels on the three plates before this page. None of them was ever excavated.\n\n"
    "This page has no drawing. It is in Label Studio all the same, as every page is, so that a drawing "
    "which the model has missed can always be reached. Submit it as it is.\n\n"
    "The caption of plate 2 lists a number 11 that was never drawn. Look for it among that page's doubts."
)


def _add_plate(
    book: pymupdf.Document, chance: Chance, title: str, hand: Hand, conventions: tuple[str, ...], rows: int
) -> None:
    sheet = blank(*_A4_PX)
    columns = 2 if rows > 3 else 3
    width, height = (_A4_PX[0] - 2 * _MARGIN_PX) / columns, (_A4_PX[1] - 3 * _MARGIN_PX) / rows
    for index in range(rows * columns):
        while True:
            drawing = draw_pottery(chance, hand, chance.choice(conventions), width * chance.uniform(0.7, 1))
            if drawing.ink.shape[1] < 0.88 * width and 0.25 * height < len(drawing.ink) < 0.78 * height:
                break
        ink = (drawing.mirrored() if index == 4 else drawing).ink
        middle, top = _MARGIN_PX + (index % columns + 0.5) * width, _MARGIN_PX + index // columns * height
        stamp(sheet, ink, middle - ink.shape[1] / 2, top)
        stamp(sheet, written(str(index + 1), "helv", 44), middle - 12, top + len(ink) + 30)
    page = book.new_page()
    page.insert_image(page.rect, stream=encoded(cv2.bitwise_not(cv2.GaussianBlur(sheet, (3, 3), 0))))
    draw_scale_bar(page, (430, 745), 10 * PT_PER_CM / 3, "10 cm", "alternating")
    page.insert_htmlbox((56, 772, 540, 800), f"<b>Plate {len(book)}.</b> {title}.", css="* {font: 11pt serif}")
    page.insert_text((292, 815), str(40 + len(book)), fontname="tiro", fontsize=10)


def ensure_demo_book(file: Path) -> Path:
    """A book that is there already is left alone, since its content gives its drawings their ids."""
    if not file.exists():
        chance = Chance(7)
        with pymupdf.open() as book:
            for plate in _PLATES:
                _add_plate(book, chance, *plate)
            book.new_page().insert_textbox((72, 96, 523, 400), _PREFACE, fontname="tiro", fontsize=13)
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, book.tobytes(deflate=True, no_new_id=True))
    return file
