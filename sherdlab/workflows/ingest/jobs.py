"""The slow steps of ingesting, as jobs that need no workspace, and so can be done on any machine."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, Any, Generic, TypeVar

from pydantic import Field

from converters.buckets import BucketPath
from converters.imprints import imprint_of
from converters.open_files import OpenFiles
from converters.pdfs import PdfFile
from converters.rendering import Rendering
from converters.sources import File, source_id, source_name
from converters.spreads import pages_of
from sherdlab_core.files import decoded
from sherdlab_core.page_store import images_of, part_of
from sherdlab_core.predicting import REVISION, sighting_of, text_in_full
from sherdlab_core.reading.sideways import turns_for
from sherdlab_core.reading.sighting import Sighting
from sherdlab_core.reading.text import PageText
from sherdlab_core.records import Page, Sheet
from sherdlab_core.vision.finder import Finder

R = TypeVar("R")


class Job(ABC, Generic[R]):
    result: type[R]

    @abstractmethod
    def key(self, finder: Finder) -> str | None:
        """The same for every job that has the same result. `None` if that cannot be known beforehand."""

    @abstractmethod
    def run(self, files: OpenFiles, finder: Finder) -> R: ...


def sheet_of(rendering: Rendering, identity: str, name: str, number: int) -> Sheet:
    height_px, width_px = rendering.pixels.shape[:2]
    return Sheet(identity, source_name(name), number, width_px, height_px, rendering.dpi)


@dataclass(frozen=True, slots=True)
class Contents:
    id: str
    page_count: int
    is_pdf: bool


@dataclass(frozen=True)
class Identify(Job[Contents]):
    file: File
    result = Contents

    def key(self, finder: Finder) -> str | None:
        if not isinstance(self.file, BucketPath):
            return None
        return f"files/{hashlib.sha256(f'{self.file} {self.file.etag}'.encode()).hexdigest()[:32]}"

    def run(self, files: OpenFiles, finder: Finder) -> Contents:
        with files.opened(self.file) as (source, path), path.open("rb") as content:
            return Contents(source_id(content), source.page_count, isinstance(source, PdfFile))


@dataclass(frozen=True, slots=True)
class Layers:
    texts: dict[int, PageText]
    """Of every page: the catalogue is seldom within the range that holds the plates."""
    imprint: str


@dataclass(frozen=True)
class ReadLayers(Job[Layers]):
    file: File
    source_id: str
    result = Layers

    def key(self, finder: Finder) -> str:
        return f"layers/{REVISION}/{self.source_id}"

    def run(self, files: OpenFiles, finder: Finder) -> Layers:
        with files.opened(self.file) as (source, path):
            return Layers(dict(source.texts()), imprint_of(path)) if isinstance(source, PdfFile) else Layers({}, "")


@dataclass(frozen=True, slots=True)
class Look:
    pages: tuple[Page, ...]
    images: dict[str, bytes]
    sightings: tuple[Sighting, ...]
    pixels: Annotated[Any, Field(exclude=True)] = None
    """Only on the machine that has looked. Neither stored nor sent."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Look, (self.pages, self.images, self.sightings)


@dataclass(frozen=True)
class LookAt(Job[Look]):
    file: File
    source_id: str
    number: int
    layer: PageText | None
    split: bool
    cut: tuple[Page, ...]
    """The sheet's pages, if they must stay as they are."""
    result = Look

    def key(self, finder: Finder) -> str:
        way = repr((finder.version, finder.profile.classes, self.split, [(p.cut_width_px, p.turns) for p in self.cut]))
        sheet_id = Sheet.id_of(self.source_id, self.number)
        return f"pages/{REVISION}/{sheet_id}-{hashlib.sha256(way.encode()).hexdigest()[:12]}"

    def run(self, files: OpenFiles, finder: Finder) -> Look:
        with files.opened(self.file) as (source, _):
            rendering = source.render(self.number)
        pixels, sheet = rendering.pixels, sheet_of(rendering, self.source_id, self.file.name, self.number)
        pages, sightings = [], []
        for page in [replace(page, sheet=sheet) for page in self.cut] or pages_of(sheet, pixels, self.split):
            sighting = sighting_of(page, part_of(pixels, page), self.layer, finder)
            if not self.cut and (turns := turns_for(part_of(pixels, page), sighting, finder)):
                page = replace(page, turns=turns)
                sighting = sighting_of(page, part_of(pixels, page), self.layer, finder)
            pages.append(page)
            sightings.append(sighting)
        return Look(tuple(pages), images_of(pages, pixels), tuple(sightings), pixels)


@dataclass(frozen=True)
class ReadInk(Job[PageText]):
    """A scanned page of text."""

    page: Page
    image: bytes
    known: PageText
    result = PageText

    def key(self, finder: Finder) -> str:
        return f"texts/{REVISION}/{self.page.id}-{self.page.turns}"

    def run(self, files: OpenFiles, finder: Finder) -> PageText:
        return text_in_full(decoded(self.image), self.known)
