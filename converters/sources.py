"""Finds the user's files, and opens each by what it holds."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any

from converters.buckets import BucketPath
from converters.images import SUFFIXES, ImageFile
from converters.pdfs import PdfFile
from sherdlab_core.database import DATABASE
from sherdlab_core.errors import UnreadableError
from sherdlab_core.records import Skipped

EXPORT_MANIFEST = ".sherdlab-export.json"
MOST_PAGES = 10_000
_ID_LENGTH = 12
File = Path | BucketPath


def source_id(content: BufferedIOBase) -> str:
    """A source is known by what it holds, so moving or renaming it changes no id."""
    return hashlib.file_digest(content, "sha256").hexdigest()[:_ID_LENGTH]


def source_name(name: str) -> str:
    """The same text for the same name on every system, and always valid UTF-8."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def _sorted_out(file: File) -> Iterator[File | Skipped]:
    suffix = PurePosixPath(file.name).suffix.lower()
    if suffix in SUFFIXES | {".pdf"}:
        yield file
    elif suffix in {".djvu", ".heic", ".avif", ".svg", ".eps", ".psd"}:
        yield Skipped(str(file), "this format cannot be read; save it as PDF, PNG or TIFF")


def names_in(manifest: bytes | None) -> dict[str, Any]:
    """What exports have written to a folder. If that is unknown, nothing there counts as ours."""
    try:
        return dict(json.loads(manifest or "{}"))
    except (ValueError, TypeError):
        return {}


def _files_in(folder: Path) -> Iterator[Path | Skipped]:
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        yield Skipped(str(folder), str(error.strerror))
        return
    for entry in entries:
        if not entry.is_dir():
            yield entry
        # Our own crops and page images are not sources.
        elif not any((entry / name).exists() for name in (DATABASE, EXPORT_MANIFEST)):
            is_loop = entry.is_symlink() and entry.resolve() in (folder / "_").resolve().parents
            yield from () if is_loop else _files_in(entry)


def _in_folder(folder: Path) -> Iterator[File | Skipped]:
    manifest = folder / EXPORT_MANIFEST
    ours = {folder / name for name in names_in(manifest.read_bytes() if manifest.is_file() else None)}
    for entry in _files_in(folder):
        if isinstance(entry, Skipped):
            yield entry
        elif entry not in ours:
            yield from _sorted_out(entry)


def _in_bucket(folder: BucketPath) -> Iterator[File | Skipped]:
    """In the order, and with the omissions, of a folder on a disk."""
    exports, files = set(), {}
    for entry in folder.listing():
        parts = tuple(entry.parts_within(folder))
        if parts[-1] in (EXPORT_MANIFEST, DATABASE):
            exports.add(parts[:-1])
        elif not any(part.startswith(".") for part in parts):
            files[parts] = entry
    ours = names_in((folder / EXPORT_MANIFEST).read()) if () in exports else {}
    for parts in sorted(files):
        if "/".join(parts) not in ours and not any(parts[:depth] in exports for depth in range(1, len(parts))):
            yield from _sorted_out(files[parts])


def find_files(inputs: Iterable[str | PathLike[str]]) -> Iterator[File | Skipped]:
    for location in inputs:
        path = BucketPath.of(location) or Path(location)
        if isinstance(path, BucketPath):
            found = [file] if (file := path.as_listed()) else list(_in_bucket(path))
            yield from found or [Skipped(str(path), "there is no such object, and no PDF or image under it")]
        elif path.is_dir():
            yield from list(_in_folder(path)) or [Skipped(str(path), "the folder holds no PDF or image")]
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
