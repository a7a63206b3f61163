"""What `similar` learns from each picture and from the whole collection, kept so that the next run is quick."""

import hashlib
import io
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from converters.images import ImageFile
from sherdlab import __version__
from sherdlab_core.analysis import shapes
from sherdlab_core.analysis.shapes.descriptors import descriptor_of
from sherdlab_core.analysis.shapes.reprints import STAMP_PX, Stamp
from sherdlab_core.analysis.shapes.views import view_of
from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import UnreadableError
from sherdlab_core.files import write_atomically
from sherdlab_core.vision.ink import resize, shrink

_THUMBNAIL_PX = 320


class Study(msgspec.Struct, frozen=True):
    """Of one picture."""

    digest: str
    descriptor: bytes
    ink: bytes
    width_per_height: float
    thumbnail: bytes
    """In WebP."""

    @property
    def stamp(self) -> Stamp:
        return Stamp(np.frombuffer(self.ink, np.uint8).reshape(STAMP_PX, STAMP_PX), self.width_per_height)


def descriptors_in(studies: Sequence[Study]) -> Pixels:
    return np.stack([np.frombuffer(study.descriptor, np.float32) for study in studies])


def _study(content: bytes, digest: str) -> Study:
    image = ImageFile(io.BytesIO(content)).render(1).pixels
    view, thumbnail = view_of(image), io.BytesIO()
    Image.fromarray(shrink(image, min(1, _THUMBNAIL_PX / max(image.shape)))).save(
        thumbnail, "WEBP", quality=60, method=1
    )
    height, width = view.ink.shape
    ink = resize(view.ink, STAMP_PX, STAMP_PX)
    return Study(digest, descriptor_of(view).tobytes(), ink.tobytes(), width / height, thumbnail.getvalue())


def _method_version() -> str:
    """Changes with the code that reads shapes, also between releases: old and new numbers must never be compared."""
    code = b"".join(file.read_bytes() for file in sorted(Path(shapes.__file__).parent.glob("*.py")))
    return f"{__version__} {hashlib.sha256(code).hexdigest()}"


class _Kept(msgspec.Struct):
    version: str = msgspec.field(default_factory=_method_version)
    studies: dict[str, Study] = {}
    results: dict[str, bytes] = {}


class Notebook:
    """Everything is filed under the content that it was made from, so nothing stale can be read."""

    def __init__(self, out: Path) -> None:
        self._file, self._before, self._now = out / ".sherdlab-parallels.cache", _Kept(), _Kept()
        try:
            kept = msgspec.msgpack.decode(self._file.read_bytes(), type=_Kept)
        except (OSError, msgspec.DecodeError):
            return
        if kept.version == self._now.version:
            self._before = kept

    def study(self, picture: Path) -> Study:
        try:
            content = picture.read_bytes()
        except OSError as error:
            raise UnreadableError(f"it cannot be opened ({error.strerror})") from error
        if content.startswith(b"%PDF"):
            raise UnreadableError("it is a PDF, and not a picture of one drawing")
        digest = hashlib.sha256(content).hexdigest()
        return self._now.studies.setdefault(digest, self._before.studies.get(digest) or _study(content, digest))

    def result(self, name: str, studies: Sequence[Study], make: Callable[[], bytes]) -> bytes:
        """What `make` gives, or gave under this name for the same pictures."""
        key = hashlib.sha256(" ".join([name, *(study.digest for study in studies)]).encode()).hexdigest()
        return self._now.results.setdefault(key, self._before.results.get(key) or make())

    def save(self) -> None:
        """Keeps only what this run has used."""
        if self._now != self._before:
            write_atomically(self._file, msgspec.msgpack.encode(self._now))
