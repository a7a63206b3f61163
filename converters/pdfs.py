"""PDF pages to pixels. Pages are always rendered: an extracted image can be inverted, or one layer of three."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pymupdf

from converters.rendering import LARGEST_PX, Rendering
from converters.text_layers import text_of
from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import UnreadableError
from sherdlab_core.reading.text import PageText

_USUAL_DPI = 300
_FINEST_DPI = 600
_PT_PER_INCH = 72
_FAILURES = (RuntimeError, ValueError, IndexError, pymupdf.mupdf.FzErrorBase)
pymupdf.TOOLS.mupdf_display_errors(False)


def _scan_dpi(page: pymupdf.Page) -> int:
    """Zero unless one image covers the page."""
    dpi, least_pt = 0, 0.7 * page.rect.get_area()
    # The images' sizes cost ten times as much to ask for as their places.
    boxes = (box for kind, box in page.get_bboxlog() if kind.startswith("fill-im"))
    if all((x1 - x0) * (y1 - y0) <= least_pt for x0, y0, x1, y1 in boxes):
        return dpi
    for image in page.get_image_info():
        covered_pt = pymupdf.Rect(image["bbox"]).get_area()
        if covered_pt > least_pt:
            dpi = max(dpi, round(_PT_PER_INCH * math.sqrt(image["width"] * image["height"] / covered_pt)))
    return dpi


def _dpi_for(page: pymupdf.Page) -> float:
    """A scan keeps its detail."""
    largest = _PT_PER_INCH * math.sqrt(LARGEST_PX / page.rect.get_area())
    return min(max(_USUAL_DPI, _scan_dpi(page)), _FINEST_DPI, largest)


def _pixels(page: pymupdf.Page, dpi: float) -> Pixels:
    """In grey if a glance shows no colour, which is several times quicker for every later step too."""
    drawn = page.get_displaylist()

    def at(zoom: float, colours: pymupdf.Colorspace) -> Pixels:
        pixmap = drawn.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom), colorspace=colours, alpha=False)
        return np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, -1)

    zoom = dpi / _PT_PER_INCH
    glance = at(zoom / 8, pymupdf.csRGB)
    # A printer's black is not quite neutral once it is converted.
    is_grey = np.ptp(glance, axis=2).max() <= 5
    return at(zoom, pymupdf.csGRAY)[..., 0] if is_grey else at(zoom, pymupdf.csRGB)


class PdfFile:
    """Use from one thread only, as MuPDF requires."""

    def __init__(self, file: Path) -> None:
        try:
            self._document = pymupdf.open(file, filetype="pdf")
            if self._document.needs_pass:
                raise UnreadableError("it is locked with a password; save an unlocked copy and give that")
            self.page_count: int = self._document.page_count
        except _FAILURES as error:
            raise UnreadableError("the PDF is damaged or incomplete") from error
        if self.page_count == 0:
            raise UnreadableError("the PDF is damaged or incomplete: no page can be found in it")

    def render(self, number: int) -> Rendering:
        pymupdf.TOOLS.reset_mupdf_warnings()
        try:
            page = self._document[number - 1]
            dpi = _dpi_for(page)
            pixels = _pixels(page, dpi)
        except _FAILURES as error:
            raise UnreadableError(f"the page is damaged ({error})") from error
        finally:
            # MuPDF would keep every decoded scan, and none is needed twice.
            pymupdf.TOOLS.store_shrink(100)
        # MuPDF draws what it can of a broken page. A blank one must not pass for a page without drawings.
        complaint = pymupdf.TOOLS.mupdf_warnings()
        if (complaint or self._document.is_repaired) and pixels.min() == pixels.max():
            raise UnreadableError("the page is damaged: nothing on it can be drawn")
        return Rendering(pixels, dpi)

    def texts(self) -> Iterator[tuple[int, PageText]]:
        """Each page's number and text layer. What is damaged is left to OCR."""
        for number in range(1, self.page_count + 1):
            label = ""
            with suppress(*_FAILURES):
                page = self._document[number - 1]
                with suppress(*_FAILURES):
                    label = page.get_label()
                yield number, text_of(page, _scan_dpi(page) > 0, label)
            if number % 16 == 0:  # not each time, since the colour tables go too
                pymupdf.TOOLS.store_shrink(100)

    def close(self) -> None:
        self._document.close()
