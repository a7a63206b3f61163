"""Keeps the last few sources at hand, so that the pages of one file share one download and one opening."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache
from pathlib import Path

from converters.images import ImageFile
from converters.pdfs import PdfFile
from converters.sources import File, open_source

_KEPT = 16
# MuPDF allows one thread at a time. An image of a large sheet is also best decoded alone.
_reading = threading.RLock()


def _release(stack: ExitStack) -> None:
    with _reading:
        stack.close()


class _AtHand:
    def __init__(self, file: File) -> None:
        self._file, self._fetching, self._stack = file, threading.Lock(), ExitStack()
        self._copy: Path | None = None
        self._source: PdfFile | ImageFile | None = None
        # Not when it leaves the cache, since a thread may still be using it.
        weakref.finalize(self, _release, self._stack)

    def path(self) -> Path:
        if isinstance(self._file, Path):
            return self._file
        with self._fetching:
            if self._copy is None:
                path = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="sherdlab-"))) / "source"
                with path.open("wb") as copy:
                    self._file.download(copy)
                self._copy = path
            return self._copy

    @contextmanager
    def opened(self) -> Iterator[PdfFile | ImageFile]:
        path = self.path()
        with _reading, ExitStack() as once:
            source = self._source or open_source(path)
            if not self._source:
                # An open image holds on to its pixels.
                is_book = source.page_count > 1
                (self._stack if is_book else once).enter_context(closing(source))
                self._source = source if is_book else None
            yield source


class OpenFiles:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._at_hand, self._lock = lru_cache(_KEPT)(_AtHand), threading.Lock()

    @contextmanager
    def opened(self, file: File) -> Iterator[tuple[PdfFile | ImageFile, Path]]:
        """Also yields where it lies on this machine."""
        with self._lock:
            entry = self._at_hand(file)
        with entry.opened() as source:
            yield source, entry.path()

    def close(self) -> None:
        self._at_hand.cache_clear()
