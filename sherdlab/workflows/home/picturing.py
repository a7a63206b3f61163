"""Small pictures of pages and drawings. Each is made once, and kept in the workspace's `thumbnails/`."""

import re
import threading
from collections import defaultdict
from pathlib import Path

from converters.open_files import OpenFiles
from converters.thumbnails import thumbnail, within
from exporters.crops import crop_as_found, upright
from exporters.entries import Entry
from sherdlab.workflows.home.ledger import digest_of
from sherdlab.workflows.home.shelving import Shelf
from sherdlab_core.errors import UnreadableError
from sherdlab_core.files import decoded, encoded, write_atomically
from sherdlab_core.records import Drawing
from sherdlab_core.workspace import Workspace

SIDES_PX = {"small": 420, "large": 1500}
_CROP_PX = 340


def look_of(drawing: Drawing) -> str:
    """Changes whenever its picture does."""
    return digest_of(drawing.outline, drawing.classes)


class Pictures:
    """Safe to share between threads."""

    def __init__(self, workspace: Workspace, shelf: Shelf) -> None:
        self._workspace, self._shelf, self._folder = workspace, shelf, workspace.folder / "thumbnails"
        self._files = OpenFiles()
        self._cutting: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def _keep(self, file: Path, content: bytes) -> None:
        self._folder.mkdir(exist_ok=True)
        write_atomically(file, content)

    def page(self, image_id: str, size: str) -> bytes:
        """A JPEG of a page or a whole sheet, also of one that is only on the shelf.

        An `s` after a sheet's id asks for it as it is printed, though its plate may have been turned since.
        """
        if not (match := re.fullmatch(r"([0-9a-f]{1,64})-p([0-9]{1,5})([abs]?)", image_id)) or size not in SIDES_PX:
            raise UnreadableError("There is no such page.")
        turns = page.turns if (page := self._workspace.page(image_id)) else 0
        if not (file := self._folder / f"{image_id}-{turns}-{size}.jpg").exists():
            if (stored := self._workspace.page_images / f"{image_id}.png").exists():
                pixels = within(decoded(stored.read_bytes()), SIDES_PX[size])
            elif match[3] in ("", "s") and (source := self._shelf.file_of(match[1])):
                pixels = thumbnail(self._files, source, int(match[2]), SIDES_PX[size])
            else:
                raise UnreadableError("There is no such page.")
            self._keep(file, encoded(pixels, ".jpg"))
        return file.read_bytes()

    def _crop_file(self, drawing: Drawing) -> Path:
        return self._folder / f"{drawing.id}-{digest_of(drawing.outline)}.png"

    def drawing(self, entry: Entry) -> bytes:
        """A PNG of its crop, turned as the export turns it."""
        page, file = entry.verdict.page, self._crop_file(entry.drawing)
        # Reading the page takes longest, and its other drawings will be asked for next.
        with self._cutting[page.id]:
            if not file.exists():
                pixels = self._workspace.pixels(page)
                for drawing in entry.verdict.statement.drawings:
                    self._keep(self._crop_file(drawing), encoded(within(crop_as_found(pixels, drawing), _CROP_PX)))
        return encoded(upright(decoded(file.read_bytes()), entry.drawing))

    def close(self) -> None:
        self._files.close()
