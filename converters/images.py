"""Image files to pixels, as a viewer shows them."""

import math
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from converters.rendering import LARGEST_PX, Rendering
from sherdlab_core.errors import UnreadableError

FORMATS = ("JPEG", "PNG", "TIFF", "GIF", "WEBP", "BMP", "JPEG2000")
SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".gif", ".webp", ".bmp", ".jp2"}
_REFUSED_PX = 600_000_000  # a little over A0 at 600 dpi
# Pillow's own limit is lower than a large scan. Ours is checked before any pixel is decoded.
Image.MAX_IMAGE_PIXELS = None


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnidentifiedImageError as error:
        raise UnreadableError("it is not a PDF, nor a JPEG, PNG, TIFF, GIF or WebP image") from error
    # Pillow's decoders raise all of these on damaged files.
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError) as error:
        raise UnreadableError(f"the image is damaged ({error})") from error


class ImageFile:
    def __init__(self, file: BinaryIO, *, as_in_a_browser: bool = False) -> None:
        """Takes `file` over. Given a path instead, Pillow maps a plain TIFF into memory and garbles a turned one."""
        with ExitStack() as opened, _decoding():
            self._image = opened.enter_context(Image.open(opened.enter_context(file), formats=FORMATS))
            # Further frames in a GIF, WebP or JPEG are an animation or a preview, not pages.
            self.page_count: int = getattr(self._image, "n_frames", 1) if self._image.format == "TIFF" else 1
            # Browsers heed the EXIF orientation of every format that they show but this one.
            self._is_turned = not (as_in_a_browser and self._image.format == "WEBP")
            self.close = opened.pop_all().close

    def render(self, number: int) -> Rendering:
        with _decoding():
            self._image.seek(number - 1)
            width, height = self._image.size
            if width * height > _REFUSED_PX:
                raise UnreadableError(f"at {width} by {height} pixels it is over the limit of 600 million")
            image = _flattened(ImageOps.exif_transpose(self._image) if self._is_turned else self._image.copy())
        across, down = (float(value) for value in self._image.info.get("dpi", (0, 0)))
        reduction = math.ceil(math.sqrt(width * height / LARGEST_PX))
        if reduction > 1:
            image = image.reduce(reduction)
        # Programs write 72 or 96 when they do not know.
        known = 100 <= across <= 4800 and math.isclose(across, down, rel_tol=0.01)
        return Rendering.of(np.asarray(image), round(across) / reduction if known else None)


def _flattened(image: Image.Image) -> Image.Image:
    """Eight bits a channel, grey or RGB, on white."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep greys to white.
        deep = np.asarray(image, np.float32)
        white = 65535 if deep.max() > 4095 else max(float(deep.max()), 1e-6)
        return Image.fromarray(np.clip(deep * (255 / white) + 0.5, 0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    mode = "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)
