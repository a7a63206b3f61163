"""Finds the user's files, and opens each by what it holds."""

import hashlib
import os
import unicodedata
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from pathlib import Path

from converters.images import SUFFIXES, ImageFile
from converters.pdfs import PdfFile
from sherdlab_core.errors import UnreadableError
from sherdlab_core.records import Skipped
from sherdlab_core.workspace import DATABASE

EXPORT_MANIFEST = ".sherdlab-export.json"
MOST_PAGES = 10_000
_ID_LENGTH = 12


def source_id(content: BufferedIOBase) -> str:
    """A source is known by what it holds, so moving or renaming it changes no id."""
    return hashlib.file_digest(content, "sha256").hexdigest()[:_ID_LENGTH]


def source_name(name: str) -> str:
    """The same text for the same name on every system, and always valid UTF-8."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def _files_in(folder: Path) -> Iterator[Path | Skipped]:
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        yield Skipped(str(folder), str(error.strerror))
        return
    for entry in entries:
        if entry.is_dir():
            # Our own crops and page images are not sources.
            ours = (entry / DATABASE).exists() or (entry / EXPORT_MANIFEST).exists()
            if not ours and not (entry.is_symlink() and entry.resolve() in (folder / "_").resolve().parents):
                yield from _files_in(entry)
        elif entry.suffix.lower() in SUFFIXES | {".pdf"}:
            yield entry
        elif entry.suffix.lower() in {".djvu", ".heic", ".avif", ".svg", ".eps", ".psd"}:
            yield Skipped(str(entry), "this format cannot be read; save it as PDF, PNG or TIFF")


def find_files(inputs: Iterable[Path]) -> Iterator[Path | Skipped]:
    for path in inputs:
        if path.is_dir():
            yield from list(_files_in(path)) or [Skipped(str(path), "the folder holds no PDF or image")]
        elif path.is_file():
            yield path
        else:
            yield Skipped(str(path), "there is no such file or folder")


def open_source(path: Path) -> PdfFile | ImageFile:
    try:
        with path.open("rb") as file:
            head = file.read(1024)
    except OSError as error:
        raise UnreadableError(str(error.strerror)) from error
    if not head:
        raise UnreadableError("the file is empty")
    pages = PdfFile(path) if b"%PDF-" in head else ImageFile(path.open("rb"))
    if pages.page_count > MOST_PAGES:
        pages.close()
        raise UnreadableError(f"its {pages.page_count} pages are over the limit of {MOST_PAGES}; split the file")
    return pages
