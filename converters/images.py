"""Image files to pixels, as a viewer shows them."""

import math
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from converters.rendering import LARGEST_PX, Rendering
from sherdlab_core.errors import UnreadableError

FORMATS = ("JPEG", "PNG", "TIFF", "GIF", "WEBP", "BMP", "JPEG2000")
SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".gif", ".webp", ".bmp", ".jp2"}
_REFUSED_PX = 600_000_000  # a little over A0 at 600 dpi
_BAND_PX = 512
# Pillow's own limit is lower than a large scan. Ours is checked before any pixel is decoded.
Image.MAX_IMAGE_PIXELS = None


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    # Once Ultralytics is imported, Pillow looks for a HEIF library before it gives up.
    except (UnidentifiedImageError, ImportError) as error:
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
            reduction = math.ceil(math.sqrt(width * height / LARGEST_PX))
            # A JPEG can be decoded at a half or a quarter of its size.
            self._image.draft(None, (width // reduction, height // reduction))
            drafted = round(width / self._image.width)
            image = _plain(self._image, rest := math.ceil(reduction / drafted))
            # Only now: Pillow turns a TIFF itself as it decodes it, and then drops the tag.
            if self._is_turned and (orientation := self._image.getexif().get(ExifTags.Base.Orientation)):
                image.getexif()[ExifTags.Base.Orientation] = orientation
                ImageOps.exif_transpose(image, in_place=True)
        across, down = (float(value) for value in self._image.info.get("dpi", (0, 0)))
        # Programs write 72 or 96 when they do not know.
        known = 100 <= across <= 4800 and math.isclose(across, down, rel_tol=0.01)
        return Rendering.of(np.asarray(image), round(across) / (drafted * rest) if known else None)


def _plain(image: Image.Image, reduction: int) -> Image.Image:
    """Flattened and reduced band by band, so that a large sheet is in memory only once."""
    rows = _BAND_PX * reduction
    boxes = [(0, top, image.width, min(top + rows, image.height)) for top in range(0, image.height, rows)]
    is_deep = image.mode.startswith(("I", "F"))
    brightest = max(float(np.asarray(image.crop(box)).max()) for box in boxes) if is_deep else 0
    bands = [_flattened(image.crop(box), brightest).reduce(reduction) for box in boxes]
    return Image.fromarray(np.concatenate(list(map(np.asarray, bands))))


def _flattened(image: Image.Image, brightest: float) -> Image.Image:
    """Eight bits a channel, grey or RGB, on white."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep greys to white.
        deep = np.asarray(image, np.float32)
        white = 65535 if brightest > 4095 else max(brightest, 1e-6)
        return Image.fromarray(np.clip(deep * (255 / white) + 0.5, 0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    mode = "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)
