"""Small pictures of a file's pages, to choose among them."""

from pathlib import Path

import numpy as np
import pymupdf

from converters.open_files import OpenFiles
from converters.pdfs import PdfFile
from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import UnreadableError
from sherdlab_core.vision.ink import shrink


def within(pixels: Pixels, side_px: int) -> Pixels:
    return shrink(pixels, min(1, side_px / max(pixels.shape[:2])))


def thumbnail(files: OpenFiles, file: Path, number: int, side_px: int) -> Pixels:
    with files.opened(file) as (source, _):
        if not 1 <= number <= source.page_count:
            raise UnreadableError(f"it has no page {number}")
        if not isinstance(source, PdfFile):
            return within(source.render(number).pixels, side_px)
        try:
            with pymupdf.open(file, filetype="pdf") as document:
                page = document[number - 1]
                zoom = side_px / max(page.rect.width, page.rect.height)
                pixmap = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom))
        except (RuntimeError, ValueError, pymupdf.mupdf.FzErrorBase) as error:
            raise UnreadableError(f"the page is damaged ({error})") from error
        return np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, 3)
