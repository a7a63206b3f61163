"""Streams files, page by page, into a workspace, with a prediction for each page."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import groupby
from os import PathLike
from pathlib import Path

from converters.page_ranges import PageRanges
from converters.pdfs import PdfFile
from converters.rendering import Rendering
from converters.sources import find_files, open_source, source_id, source_name
from converters.spreads import is_spread, pages_of
from sherdlab.workflows.choices import Location
from sherdlab.workflows.progress import progress_bar
from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.parallel import in_parallel
from sherdlab_core.predicting import layer_key, predict_book, sighted
from sherdlab_core.records import Page, Sheet, Skipped
from sherdlab_core.vision.finder import Finder
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class _Source:
    path: Path
    id: str
    numbers: list[int]


@dataclass
class Inputs:
    """The user's files, checked and counted before any work starts."""

    sources: list[_Source] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def require_any(self, usable: Sequence[object]) -> None:
        if not usable:
            causes = "".join(f"\n  {skipped}" for skipped in self.skipped)
            raise SherdlabError(f"There is no page to work on. Give a PDF, an image or a folder of them.{causes}")


def survey(locations: Location | Iterable[Location], pages: str | None) -> Inputs:
    ranges, inputs, seen = PageRanges.parse(pages), Inputs(), set()
    paths = [locations] if isinstance(locations, str | PathLike) else locations
    for found in find_files(map(Path, paths)):
        if isinstance(found, Skipped):
            inputs.skipped.append(found)
            continue
        try:
            file = open_source(found)
        except UnreadableError as error:
            inputs.skipped.append(Skipped(str(found), str(error)))
            continue
        file.close()
        with found.open("rb") as content:
            identity = source_id(content)
        numbers = ranges.among(file.page_count)
        if not numbers:
            inputs.skipped.append(Skipped(str(found), f"it ends at page {file.page_count}, before the range {pages}"))
        elif identity not in seen:  # a copy holds the same drawings
            seen.add(identity)
            inputs.sources.append(_Source(found, identity, numbers))
    return inputs


def store_sheet(workspace: Workspace, finder: Finder, sheet: Sheet, pixels: Pixels, split: bool) -> list[Page]:
    # Cutting a sheet anew would strand what people have done on it.
    pages = workspace.pages_of(sheet.id) if workspace.is_under_review(sheet.id) else pages_of(sheet, pixels, split)
    workspace.store_pages(pages, pixels)
    for page in pages:
        sighted(workspace, finder, page, pixels[:, page.left_px :][:, : page.width_px])
    return pages


def sheet_of(rendering: Rendering, identity: str, name: str, number: int) -> Sheet:
    height_px, width_px = rendering.pixels.shape[:2]
    return Sheet(identity, source_name(name), number, width_px, height_px, rendering.dpi)


def _stored(workspace: Workspace, sheet_id: str, split: bool) -> list[Page]:
    """The sheet's pages, if they need not be rendered again."""
    pages = workspace.pages_of(sheet_id)
    if not pages or not workspace.has_images(pages):
        return []
    as_asked = (len(pages) == 2) == (split and is_spread(pages[0].sheet))
    return pages if as_asked or workspace.is_under_review(sheet_id) else []


def ingest(workspace: Workspace, finder: Finder, inputs: Inputs, split_spreads: bool) -> list[Page]:
    """Returns the inputs' pages. Those that cannot be read are added to `inputs.skipped`."""

    def sheets() -> Iterator[list[Page] | tuple[Sheet, Pixels]]:
        for source in inputs.sources:
            workspace.rename_source(source.id, source_name(source.path.name))
            with closing(open_source(source.path)) as file:
                # Of every page: the catalogue is seldom within the range that holds the plates.
                if isinstance(file, PdfFile) and not workspace.note(read := f"layers/{source.id}", bool):
                    layers = {layer_key(Sheet.id_of(source.id, number)): text for number, text in file.texts()}
                    workspace.keep_notes({**layers, read: True})
                for number in source.numbers:
                    if pages := _stored(workspace, Sheet.id_of(source.id, number), split_spreads):
                        yield pages
                        continue
                    try:
                        rendering = file.render(number)
                    except UnreadableError as error:
                        name = f"{source.path}, page {number}" if file.page_count > 1 else str(source.path)
                        inputs.skipped.append(Skipped(name, str(error)))
                        yield []
                    else:
                        yield sheet_of(rendering, source.id, source.path.name, number), rendering.pixels

    def work(sheet: list[Page] | tuple[Sheet, Pixels]) -> list[Page]:
        if isinstance(sheet, tuple):
            return store_sheet(workspace, finder, *sheet, split_spreads)
        for page in sheet:
            sighted(workspace, finder, page)
        return sheet

    ingested = set()
    with progress_bar("Finding drawings", sum(len(source.numbers) for source in inputs.sources)) as advance:
        for pages in in_parallel(work, sheets()):
            ingested |= {page.id for page in pages}
            advance()
    pages = [page for page in workspace.pages() if page.id in ingested]
    predict(workspace, finder, pages)
    return pages


def predict(workspace: Workspace, finder: Finder, pages: Sequence[Page]) -> None:
    """`pages` are in the workspace's order."""
    for _, book in groupby(pages, lambda page: page.sheet.source_id):
        with ExitStack() as bars:
            predict_book(
                workspace,
                finder,
                list(book),
                lambda count: bars.enter_context(progress_bar("Reading text pages", count)),
            )
