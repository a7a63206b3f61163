"""The files that are dropped on the home page: kept in the workspace, tried, and then added to it."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from converters.imprints import imprint_of
from converters.open_files import OpenFiles
from converters.page_ranges import PageRanges
from converters.pdfs import PdfFile
from converters.sources import source_id, source_name
from exporters.selection import rank_of
from sherdlab.workflows.choices import Choices
from sherdlab.workflows.ingest.crews import Crew
from sherdlab.workflows.ingest.ingesting import Inputs, Source, ingest
from sherdlab.workflows.ingest.jobs import Contents, LookAt
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.parallel import in_parallel
from sherdlab_core.records import Drawing, Page, Sheet, Skipped
from sherdlab_core.vision.finder import Finder
from sherdlab_core.workspace import Workspace

TRIED_PAGES = 3
_KEY = "volume/"
_LONGEST_NAME_BYTES = 200


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    contents: Contents


@dataclass(frozen=True, slots=True)
class Volume:
    """What a person takes for one book: a PDF, or the images that were dropped together."""

    id: str
    name: str
    source_ids: tuple[str, ...]
    parts: tuple[Part, ...] = ()
    """None if a command has added it, since its file is then not kept."""
    imprint: str = ""
    pages: str = ""
    split_spreads: bool = False
    skipped: tuple[Skipped, ...] = ()

    @property
    def leaves(self) -> list[tuple[Part, int]]:
        """Each page's file and its number there. Ranges count through them all."""
        return [(part, number) for part in self.parts for number in range(1, part.contents.page_count + 1)]

    @property
    def sheet_ids(self) -> list[str]:
        return [Sheet.id_of(part.contents.id, number) for part, number in self.leaves]

    @property
    def places(self) -> list[int]:
        """Of the chosen pages, from 1. Raises if its range cannot be used."""
        if not (count := len(self.leaves)):
            raise SherdlabError(f"The workspace has no copy of {self.name}. Drop the file on the page first.")
        if not (places := PageRanges.parse(self.pages.strip() or None).among(count)):
            raise SherdlabError(f"{self.name} ends at page {count}, before the range {self.pages}.")
        return places


@dataclass(frozen=True, slots=True)
class Drop:
    """The files of one gesture. Many come in several requests, since a server holds open all those of one."""

    name: str
    volume_ids: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)


def plain_name(given: str) -> str:
    """A browser can send any text as a file's name."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", source_name(given))[-1]).strip(". ")
    return name.encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore") or "unnamed"


class Shelf:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._folder = workspace, workspace.folder / "books"

    def _path(self, part: Part) -> Path:
        return self._folder / part.contents.id / part.name

    def file_of(self, identity: str) -> Path | None:
        return next(self._folder.glob(f"{identity}/*"), None)

    def _kept(self, name: str, content: IO[bytes]) -> tuple[Part, str]:
        """Also returns the citation in its metadata."""
        self._folder.mkdir(exist_ok=True)
        with TemporaryDirectory(prefix=".arriving-", dir=self._folder) as scratch:
            with (path := Path(scratch) / name).open("wb") as copy:
                shutil.copyfileobj(content, copy)
            with path.open("rb") as written:
                identity = source_id(written)
            with closing(OpenFiles()) as files, files.opened(path) as (source, _):
                is_pdf = isinstance(source, PdfFile)
                contents, imprint = Contents(identity, source.page_count, is_pdf), imprint_of(path) if is_pdf else ""
            if not (kept := self.file_of(identity)):
                (self._folder / identity).mkdir(exist_ok=True)
                kept = path.replace(self._folder / identity / name)
        return Part(kept.name, contents), imprint

    def receive(self, files: Iterable[tuple[str, IO[bytes]]], drop: Drop) -> None:
        """Each file is its name and content. One that has been here before adds nothing."""
        dropped = self._workspace.notes(_KEY, Volume).values()
        homes = {identity: volume for volume in dropped for identity in volume.source_ids}
        scans_id = hashlib.sha256(drop.name.encode()).hexdigest()[:16]
        scans = {part.contents.id: part for volume in dropped if volume.id == scans_id for part in volume.parts}
        for given, content in files:
            try:
                part, imprint = self._kept(plain_name(given), content)
            except UnreadableError as error:
                drop.skipped.append(Skipped(plain_name(given), str(error)))
                continue
            if (identity := part.contents.id) in homes:
                drop.volume_ids.add(homes[identity].id)
            elif part.contents.is_pdf:
                self.keep(Volume(identity, part.name, (identity,), (part,), imprint))
                drop.volume_ids.add(identity)
            else:
                scans[identity] = part
        if parts := tuple(sorted(scans.values(), key=lambda part: rank_of("source", part.name))):
            name = parts[0].name + f" to {parts[-1].name}" * (len(parts) > 1)
            self.keep(Volume(scans_id, name, tuple(part.contents.id for part in parts), parts))
            drop.volume_ids.add(scans_id)

    def keep(self, volume: Volume) -> None:
        self._workspace.keep_notes({_KEY + volume.id: volume})

    def volumes(self) -> dict[str, Volume]:
        """By id, in the order of their names."""
        dropped = list(self._workspace.notes(_KEY, Volume).values())
        known = {identity for volume in dropped for identity in volume.source_ids}
        names = {page.sheet.source_id: page.sheet.source_name for page in self._workspace.pages()}
        others = [Volume(identity, name, (identity,)) for identity, name in names.items() if identity not in known]
        return {volume.id: volume for volume in sorted(dropped + others, key=lambda v: rank_of("source", v.name))}

    def unread(self, volume: Volume) -> int:
        """How many of its chosen pages are missing for no cause that was given, as after Ctrl-C."""
        if not volume.parts or volume.skipped:
            return 0
        read = {page.sheet.id for page in self._workspace.pages()}
        sheet_ids = volume.sheet_ids
        return sum(sheet_ids[place - 1] not in read for place in volume.places)

    def discard(self, volume: Volume) -> None:
        if any(map(self._workspace.pages_in, volume.source_ids)):
            raise SherdlabError(f"Pages of {volume.name} are in the workspace, so it stays.")
        self._workspace.drop_note(_KEY + volume.id)
        needed = {identity for other in self.volumes().values() for identity in other.source_ids}
        for identity in set(volume.source_ids) - needed:
            shutil.rmtree(self._folder / identity, ignore_errors=True)

    def trial(self, volume: Volume, finder: Finder) -> list[tuple[int, Page, list[Drawing]]]:
        """What would be found on a few of the chosen pages, each with its place in the book.

        The outlines are on the whole sheet. Nothing is stored.
        """
        chosen, leaves = volume.places, volume.leaves
        spread_out = dict.fromkeys(chosen[len(chosen) * (2 * n + 1) // (2 * TRIED_PAGES)] for n in range(TRIED_PAGES))

        def tried(place: int) -> Sequence[tuple[int, Page, list[Drawing]]]:
            part, number = leaves[place - 1]
            try:
                look = LookAt(self._path(part), part.contents.id, number, None, volume.split_spreads, ()).run(
                    files, finder
                )
            except UnreadableError as error:
                raise SherdlabError(f"Page {place} cannot be tried: {error}. Choose other pages.") from error
            return [
                (
                    place,
                    page,
                    [replace(item.drawing, outline=page.on_sheet(item.drawing.outline)) for item in seen.items],
                )
                for page, seen in zip(look.pages, look.sightings, strict=True)
            ]

        with closing(OpenFiles()) as files:
            return [found for several in in_parallel(tried, spread_out) for found in several]

    def add(self, volume: Volume, choices: Choices) -> None:
        """Finds the drawings on its chosen pages."""
        numbers, leaves = dict[Part, list[int]](), volume.leaves
        for part, number in (leaves[place - 1] for place in volume.places):
            numbers.setdefault(part, []).append(number)
        inputs = Inputs([Source(self._path(part), part.contents, chosen) for part, chosen in numbers.items()])
        with closing(Crew(choices.finder(self._workspace))) as crew:
            pages = ingest(self._workspace, crew, inputs, volume.split_spreads)
        inputs.skipped = [replace(entry, name=Path(entry.name).name) for entry in inputs.skipped]
        self.keep(replace(volume, skipped=tuple(inputs.skipped)))
        if not pages:
            raise SherdlabError(f"No page could be read. {inputs.skipped[0]}")
        choices.store(self._workspace)
