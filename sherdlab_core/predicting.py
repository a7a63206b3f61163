"""Each page is looked at once by each model version. Its prediction also draws on the rest of its book."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from sherdlab_core.arrays import Pixels
from sherdlab_core.deriving import described
from sherdlab_core.parallel import in_parallel
from sherdlab_core.reading.book import read_book
from sherdlab_core.reading.lengths import paper_px_per_cm
from sherdlab_core.reading.plates import Leaf
from sherdlab_core.reading.sighting import Sighting, read_text, sight
from sherdlab_core.reading.text import PageText
from sherdlab_core.records import WHOLE_PLATE, Page, Sheet, Statement
from sherdlab_core.vision.finder import Finder
from sherdlab_core.vision.tracing import TracedPage
from sherdlab_core.workspace import Workspace

# Raise it when sightings change, so that stored ones are made again.
REVISION = 1
Reader = Callable[[dict[Page, PageText]], Iterable[PageText]]
"""Given pages and what is known of their text, it gives `text_in_full` of each."""


def sighting_key(page: Page, finder: Finder) -> str:
    return f"sighting/{REVISION}/{page.id}/{finder.version}"


def layer_key(sheet_id: str) -> str:
    return f"layer/{sheet_id}"


def sighting_of(page: Page, pixels: Pixels, layer: PageText | None, finder: Finder) -> Sighting:
    """`layer` is that of the whole sheet."""
    own = layer and layer.part(page.sheet.width_px, page.left_px, page.cut_width_px)
    return sight(pixels, own.turned(page.turns) if own and page.turns else own, finder)


def sighted(workspace: Workspace, finder: Finder, page: Page) -> Sighting:
    """The stored sighting, made now if there is none."""
    if stored := workspace.note(sighting_key(page, finder), Sighting):
        return stored
    sighting = sighting_of(page, workspace.pixels(page), workspace.note(layer_key(page.sheet.id), PageText), finder)
    workspace.keep_notes({sighting_key(page, finder): sighting})
    return sighting


def text_in_full(pixels: Pixels, known: PageText) -> PageText:
    lines = read_text(TracedPage(pixels), known)
    return replace(known, lines=tuple(replace(line, numbers={}) for line in lines))


def _read_in_full(
    workspace: Workspace, finder: Finder, unread: dict[Page, Sighting], reader: Reader
) -> dict[Page, Sighting]:
    keys = {page: f"text/{REVISION}/{page.id}" for page in unread}
    due = {page: sighting.text for page, sighting in unread.items() if not workspace.has_note(keys[page])}
    for page, text in zip(due, reader(due), strict=True):
        workspace.keep_notes({keys[page]: text})
    read = {
        page: replace(sighting, text=workspace.note(keys[page], PageText) or sighting.text, is_read=True)
        for page, sighting in unread.items()
    }
    workspace.keep_notes({sighting_key(page, finder): sighting for page, sighting in read.items()})
    return read


def _statements(sightings: dict[Page, Sighting], layers: dict[int, PageText]) -> dict[Page, Statement]:
    """`layers` hold the text of pages that were not looked at, too."""
    of_number = {number: list(pages) for number, pages in groupby(sightings, lambda page: page.sheet.number)}
    # Positions count the pages of the book, of which a spread holds two.
    leaves: dict[Page | int, Leaf] = {}
    halves = 0
    for number in sorted(of_number.keys() | layers.keys()):
        for page in of_number.get(number, ()):
            halves += page.half == "b"
            leaves[page] = Leaf(number, number + halves, sightings[page], paper_px_per_cm(page.sheet))
        if number not in of_number:
            leaves[number] = Leaf(number, number + halves, Sighting(layers[number]))
    statements = zip(leaves, read_book(list(leaves.values())), strict=True)
    return {
        page: replace(statement, certainty=sightings[page].certainty)
        for page, statement in statements
        if isinstance(page, Page)
    }


def _lacks_text(statement: Statement) -> bool:
    has_entries = any(passages.keys() - {WHOLE_PLATE} for passages in statement.passages.values())
    return bool(statement.drawings) and not has_entries


def predict_book(
    workspace: Workspace, finder: Finder, pages: Sequence[Page], reader: Reader | None = None
) -> list[Statement]:
    """Record a prediction for each of `pages`, which are of one file.

    Scanned pages without drawings are read only if a `reader` is given.
    """
    source_id, wanted = pages[0].sheet.source_id, set(pages)

    def stored_sighting(page: Page) -> Sighting | None:
        if page in wanted:
            return sighted(workspace, finder, page)
        # For its captions and page number, what an earlier model saw will do.
        of_any_model = workspace.notes(sighting_key(page, finder).removesuffix(finder.version), Sighting)
        return of_any_model.get(sighting_key(page, finder)) or next(iter(of_any_model.values()), None)

    if len(pages) == 1:  # on this thread, so that its parts get all cores
        sighted(workspace, finder, pages[0])
    book = workspace.pages_in(source_id)
    sightings = {page: seen for page, seen in zip(book, in_parallel(stored_sighting, book), strict=True) if seen}
    stored = workspace.notes(layer_key(Sheet.id_of(source_id, 0))[:-1], PageText)
    layers = {int(name.rpartition("p")[2]): text for name, text in stored.items()}
    statements = _statements(sightings, layers)
    unread = {page: sighting for page, sighting in sightings.items() if not sighting.is_read}
    if reader and unread and any(map(_lacks_text, statements.values())):
        statements = _statements(sightings | _read_in_full(workspace, finder, unread, reader), layers)
    return [
        workspace.record(page, replace(described(statements[page], finder.profile), author=finder.version))
        for page in pages
    ]


def predicted(workspace: Workspace, finder: Finder, page: Page) -> Statement:
    """The stored prediction, made now if there is none."""
    return workspace.prediction(page, finder.version) or predict_book(workspace, finder, [page])[0]


def predict_alone(finder: Finder, pixels: Pixels, dpi: float | None) -> Statement:
    """For an image that belongs to no workspace."""
    paper = paper_px_per_cm(Sheet("", "", 1, pixels.shape[1], pixels.shape[0], dpi))
    sighting = sight(pixels, None, finder)
    (statement,) = read_book([Leaf(1, 1, sighting, paper)])
    return replace(described(statement, finder.profile), author=finder.version, certainty=sighting.certainty)
