"""Streams files, page by page, into a workspace, with a prediction for each page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from os import PathLike

from converters.page_ranges import PageRanges
from converters.sources import File, find_files, source_name
from converters.spreads import is_spread
from sherdlab.workflows.choices import Location
from sherdlab.workflows.ingest.crews import Crew, Failure
from sherdlab.workflows.ingest.jobs import Contents, Identify, LookAt, ReadInk, ReadLayers
from sherdlab.workflows.progress import progress_bar
from sherdlab_core.books import imprint_key
from sherdlab_core.errors import SherdlabError
from sherdlab_core.predicting import layer_key, predict_book, sighting_key
from sherdlab_core.reading.text import PageText
from sherdlab_core.records import Page, Sheet, Skipped
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Source:
    file: File
    contents: Contents
    numbers: list[int]

    @property
    def id(self) -> str:
        return self.contents.id


@dataclass
class Inputs:
    """The user's files, checked and counted before any work starts."""

    sources: list[Source] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    ids: dict[File, str] = field(default_factory=dict)
    """Of every file that can be read, copies included."""

    def require_any(self, usable: Sequence[object]) -> None:
        if not usable:
            causes = "".join(f"\n  {skipped}" for skipped in self.skipped)
            raise SherdlabError(f"There is no page to work on. Give a PDF, an image or a folder of them.{causes}")


def take_stock(
    locations: Location | Iterable[Location], pages: str | None, crew: Crew, earlier: Workspace | None
) -> Inputs:
    ranges, inputs, seen = PageRanges.parse(pages), Inputs(), set()
    found = list(find_files([locations] if isinstance(locations, str | PathLike) else locations))
    jobs = [Identify(file) for file in found if not isinstance(file, Skipped)]
    known = {job.file: earlier.note(key, Contents) for job in jobs if earlier and (key := job.key(crew.finder))}
    identified = crew.map((job for job in jobs if not known.get(job.file)), len(jobs))
    with progress_bar("Opening files", len(found)) as advance:
        for file in found:
            advance()
            if isinstance(file, Skipped):
                inputs.skipped.append(file)
                continue
            contents = known.get(file) or next(identified)
            if isinstance(contents, Failure):
                inputs.skipped.append(Skipped(str(file), contents.cause))
            elif not (numbers := ranges.among(contents.page_count)):
                cause = f"it ends at page {contents.page_count}, before the range {pages}"
                inputs.skipped.append(Skipped(str(file), cause))
            else:
                inputs.ids[file] = contents.id
                if contents.id not in seen:  # a copy holds the same drawings
                    seen.add(contents.id)
                    inputs.sources.append(Source(file, contents, numbers))
    return inputs


def _read_layers(workspace: Workspace, crew: Crew, inputs: Inputs) -> list[Source]:
    """Returns the sources that have not failed meanwhile."""
    jobs = [
        ReadLayers(source.file, source.id)
        for source in inputs.sources
        if source.contents.is_pdf and workspace.note(imprint_key(source.id), str) is None
    ]
    failed = set()
    for job, layers in zip(jobs, crew.map(jobs, len(jobs)), strict=True):
        if isinstance(layers, Failure):
            inputs.skipped.append(Skipped(str(job.file), layers.cause))
            failed.add(job.source_id)
        else:
            texts = {layer_key(Sheet.id_of(job.source_id, number)): text for number, text in layers.texts.items()}
            workspace.keep_notes({**texts, imprint_key(job.source_id): layers.imprint})
    return [source for source in inputs.sources if source.id not in failed]


def _cut(workspace: Workspace, sheet_id: str, split: bool) -> list[Page]:
    """The sheet's pages, if they stay. Cutting or turning it anew would strand what people have done on it."""
    pages = workspace.pages_of(sheet_id)
    as_asked = pages and (len(pages) == 2) == (split and is_spread(pages[0].sheet))
    return pages if as_asked or workspace.is_under_review(sheet_id) else []


def _is_done(workspace: Workspace, crew: Crew, sheet_id: str, split: bool) -> bool:
    pages = _cut(workspace, sheet_id, split)
    is_seen = all(workspace.has_note(sighting_key(page, crew.finder)) for page in pages)
    return bool(pages) and is_seen and workspace.has_images(pages)


def _look_at(workspace: Workspace, source: Source, number: int, split: bool) -> LookAt:
    sheet_id = Sheet.id_of(source.id, number)
    layer, cut = workspace.note(layer_key(sheet_id), PageText), _cut(workspace, sheet_id, split)
    return LookAt(source.file, source.id, number, layer, split, tuple(cut))


def ingest(workspace: Workspace, crew: Crew, inputs: Inputs, split_spreads: bool) -> list[Page]:
    """Returns the inputs' pages. Those that cannot be read are added to `inputs.skipped`."""
    sources = _read_layers(workspace, crew, inputs)
    sheets = {Sheet.id_of(source.id, number): (source, number) for source in sources for number in source.numbers}
    due = [sheet for sheet_id, sheet in sheets.items() if not _is_done(workspace, crew, sheet_id, split_spreads)]
    jobs = (_look_at(workspace, source, number, split_spreads) for source, number in due)
    with progress_bar("Finding drawings", len(due)) as advance:
        for (source, number), look in zip(due, crew.map(jobs, len(due)), strict=True):
            if isinstance(look, Failure):
                name = f"{source.file}, page {number}" if source.contents.page_count > 1 else str(source.file)
                inputs.skipped.append(Skipped(name, look.cause))
                del sheets[Sheet.id_of(source.id, number)]
            else:
                workspace.store_images(look.pages, look.images)
                if look.pixels is not None:
                    workspace.keep_at_hand(look.pages, look.pixels)
                keys = (sighting_key(page, crew.finder) for page in look.pages)
                workspace.keep_notes(dict(zip(keys, look.sightings, strict=True)))
            advance()
    for source in sources:
        workspace.rename_source(source.id, source_name(source.file.name))
        if key := Identify(source.file).key(crew.finder):
            workspace.keep_notes({key: source.contents})
    pages = [page for page in workspace.pages() if page.sheet.id in sheets]
    predict(workspace, crew, pages)
    return pages


def predict(workspace: Workspace, crew: Crew, pages: Sequence[Page]) -> None:
    """`pages` are in the workspace's order."""

    def read(unread: dict[Page, PageText]) -> Iterator[PageText]:
        jobs = (ReadInk(page, workspace.image_of(page), known) for page, known in unread.items())
        with progress_bar("Reading text pages", len(unread)) as advance:
            for page, text in zip(unread, crew.map(jobs, len(unread)), strict=True):
                if isinstance(text, Failure):
                    raise SherdlabError(f"Page {page.sheet.number} of {page.sheet.source_name}: {text.cause}")
                advance()
                yield text

    for _, book in groupby(pages, lambda page: page.sheet.source_id):
        predict_book(workspace, crew.finder, list(book), read)
