"""The text that a PDF's page holds, placed as a viewer shows it."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise

import pymupdf

from sherdlab_core.reading.text import Line, PageText, joined

_PX_PER_PT = 300 / 72
# Left by fonts that do not say what their letters are. OCR reads such words instead.
_UNDECODED = re.compile("[\x00-\x1f\ufffd\ue000-\uf8ff]")
_FLAGS = pymupdf.TEXT_MEDIABOX_CLIP


def _transposed(line: Line) -> Line:
    x0, y0, x1, y1 = line.box
    return Line(line.text, (y0, x0, y1, x1))


def _pieces(words: list[Line]) -> Iterator[Line]:
    """Item numbers in a row, and the cells of a table, are often written as one line."""
    start = 0
    for index, (before, word) in enumerate(pairwise(words), 1):
        if max(word.box[0] - before.box[2], before.box[0] - word.box[2]) > 1.1 * word.height_px:
            yield joined(words[start:index])
            start = index
    yield joined(words[start:])


def _tight(word: Line) -> Line:
    """A font's box has room above and below that its letters leave empty."""
    left, top, right, bottom = word.box
    spare = (bottom - top) // 8
    return Line(word.text, (left, top + spare, right, max(top + 1, bottom - spare)))


def _rows(page: pymupdf.Page) -> Iterator[list[Line]]:
    a, b, c, d, e, f = (page.rotation_matrix[index] * _PX_PER_PT for index in range(6))
    for _, group in groupby(page.get_text("words", flags=_FLAGS), key=lambda word: word[5:7]):
        words = []
        for x0, y0, x1, y1, text, *_ in group:
            left, right = sorted(round(a * x + c * y + e) for x, y in ((x0, y0), (x1, y1)))
            top, bottom = sorted(round(b * x + d * y + f) for x, y in ((x0, y0), (x1, y1)))
            words.append(Line(unicodedata.normalize("NFC", text), (left, top, right, bottom)))
        yield words


def text_of(page: pymupdf.Page, is_scan: bool, label: str) -> PageText:
    rows, lines = list(_rows(page)), list[Line]()
    wholes = [joined(words) for words in rows]
    # A short word's shape does not show which way it runs. It is taken to run as most others do.
    runs_down = {line: line.height_px > 1.5 * (line.box[2] - line.box[0]) for line in wholes if len(line.text) > 4}
    most_run_down = 2 * sum(runs_down.values()) >= len(runs_down) > 0
    for words, whole in zip(rows, wholes, strict=True):
        level = _transposed if runs_down.get(whole, most_run_down) else lambda line: line
        pieces = _pieces([_tight(level(word)) for word in words])
        lines += [level(line) for line in pieces if not _UNDECODED.search(line.text)]
    if is_scan:
        # Someone else's OCR: good on prose, but it makes letters of hatching and misses item numbers.
        lines = [line for line in lines if re.search(r"[^\W\d_]{4}|[^\W\d_]{2}\.? \w", line.text)]
    width, height = (max(1, round(side * _PX_PER_PT)) for side in (page.rect.width, page.rect.height))
    return PageText(tuple(lines), width, height, label)
