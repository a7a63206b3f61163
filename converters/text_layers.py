"""The text that a PDF's page holds, placed as a viewer shows it."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

import pymupdf

from sherdlab_core.reading.text import Line, PageText, joined

_PX_PER_PT = 300 / 72
# Left by fonts that do not say what their letters are. OCR reads such words instead.
_UNDECODED = re.compile("[\x00-\x1f\ufffd\ue000-\uf8ff]")
_FLAGS = pymupdf.TEXT_MEDIABOX_CLIP


def _pieces(words: list[Line]) -> Iterator[Line]:
    """Item numbers in a row, and the cells of a table, are often written as one line."""
    start = 0
    for index in range(1, len(words)):
        if words[index].box[0] - words[index - 1].box[2] > 1.1 * words[index].height_px:
            yield joined(words[start:index])
            start = index
    yield joined(words[start:])


def text_of(page: pymupdf.Page, is_scan: bool, label: str) -> PageText:
    a, b, c, d, e, f = (page.rotation_matrix[index] * _PX_PER_PT for index in range(6))
    lines = []
    for _, group in groupby(page.get_text("words", flags=_FLAGS), key=lambda word: word[5:7]):
        words = []
        for x0, y0, x1, y1, text, *_ in group:
            left, right = sorted(round(a * x + c * y + e) for x, y in ((x0, y0), (x1, y1)))
            top, bottom = sorted(round(b * x + d * y + f) for x, y in ((x0, y0), (x1, y1)))
            # A font's box has room above and below that its letters leave empty.
            spare = (bottom - top) // 8
            words.append(
                Line(unicodedata.normalize("NFC", text), (left, top + spare, right, max(top + 1, bottom - spare)))
            )
        lines += [line for line in _pieces(words) if not _UNDECODED.search(line.text)]
    if is_scan:
        # Someone else's OCR: good on prose, but it makes letters of hatching and misses item numbers.
        lines = [line for line in lines if re.search(r"[^\W\d_]{4}|[^\W\d_]{2}\.? \w", line.text)]
    width, height = (max(1, round(side * _PX_PER_PT)) for side in (page.rect.width, page.rect.height))
    return PageText(tuple(lines), width, height, label)
