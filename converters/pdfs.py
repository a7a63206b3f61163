"""PDF pages to pixels. Pages are always rendered: an extracted image can be inverted, or one layer of three."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pymupdf

from converters.rendering import LARGEST_PX, Rendering
from converters.text_layers import text_of
from sherdlab_core.errors import UnreadableError
from sherdlab_core.reading.text import PageText

_USUAL_DPI = 300
_FINEST_DPI = 600
_PT_PER_INCH = 72
_FAILURES = (RuntimeError, ValueError, IndexError, pymupdf.mupdf.FzErrorBase)
pymupdf.TOOLS.mupdf_display_errors(False)


def _scan_dpi(page: pymupdf.Page) -> int:
    """Zero unless one image covers the page."""
    dpi = 0
    # Asking where images stand runs the whole page. One under 72 dpi at full size is no scan worth the question.
    if all(width * height < page.rect.get_area() for _, _, width, height, *_ in page.get_images()):
        return dpi
    for image in page.get_image_info():
        covered_pt = pymupdf.Rect(image["bbox"]).get_area()
        if covered_pt > 0.7 * page.rect.get_area():
            dpi = max(dpi, round(_PT_PER_INCH * math.sqrt(image["width"] * image["height"] / covered_pt)))
    return dpi


def _dpi_for(page: pymupdf.Page) -> float:
    """A scan keeps its detail."""
    largest = _PT_PER_INCH * math.sqrt(LARGEST_PX / page.rect.get_area())
    return min(max(_USUAL_DPI, _scan_dpi(page)), _FINEST_DPI, largest)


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
            pixmap = page.get_pixmap(matrix=pymupdf.Matrix(dpi / _PT_PER_INCH, dpi / _PT_PER_INCH))
        except _FAILURES as error:
            raise UnreadableError(f"the page is damaged ({error})") from error
        finally:
            # MuPDF would keep every decoded scan, and none is needed twice.
            pymupdf.TOOLS.store_shrink(100)
        pixels = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, 3)
        # MuPDF draws what it can of a broken page. A blank one must not pass for a page without drawings.
        complaint = pymupdf.TOOLS.mupdf_warnings()
        if (complaint or self._document.is_repaired) and pixels.min() == pixels.max():
            raise UnreadableError("the page is damaged: nothing on it can be drawn")
        return Rendering.of(pixels, dpi)

    def texts(self) -> Iterator[tuple[int, PageText]]:
        """Each page's number and text layer. What is damaged is left to OCR."""
        for number in range(1, self.page_count + 1):
            label = ""
            with suppress(*_FAILURES):
                page = self._document[number - 1]
                with suppress(*_FAILURES):
                    label = page.get_label()
                yield number, text_of(page, _scan_dpi(page) > 0, label)
            pymupdf.TOOLS.store_shrink(100)

    def close(self) -> None:
        self._document.close()
