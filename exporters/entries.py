"""A drawing as the exports know it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from exporters.crops import is_mirrored
from exporters.layout import Layout
from sherdlab_core.books import Book
from sherdlab_core.current import CITATION, MIRRORED, cells_of
from sherdlab_core.errors import SherdlabError
from sherdlab_core.identity import counter_of
from sherdlab_core.reading.lengths import decimal_in
from sherdlab_core.records import Drawing, Verdict


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    """With the user's prefix."""
    drawing: Drawing
    verdict: Verdict
    book: Book
    cells: dict[str, str]
    """Its row of the catalogue. Empty cells are absent."""

    @property
    def px_per_cm(self) -> float | None:
        return decimal_in(self.cells.get("px_per_cm", "")) or None


def _citation(book: Book, page: int, cells: Mapping[str, str]) -> str:
    # Square brackets mark a page that bears no number. A single image needs none.
    printed = cells.get("printed_page") or f"[{page}]" * (page > 1)
    places = (("p.", printed), (book.plate_word, cells.get("plate")), ("no.", cells.get("number")))
    return ", ".join([book.citation, *(f"{word} {place}" for word, place in places if place)])


def _entry(drawing: Drawing, verdict: Verdict, book: Book, prefix: str, section_side: str) -> Entry:
    sheet, own = verdict.page.sheet, cells_of(drawing, verdict.statement)
    name = f"{prefix}-{drawing.id}" if prefix else str(drawing.id)
    row = {
        CITATION: _citation(book, sheet.number, own),
        MIRRORED: "yes" if is_mirrored(drawing, section_side) else "no",
        **own,
        "id": name,
        "source": sheet.source_name,
        "page": sheet.number,
        "confidence": drawing.confidence,
        "status": "accepted" if verdict.accepted else "unreviewed",
        "model_version": verdict.model_version,
        "annotators": " ".join(verdict.annotators) if verdict.accepted else None,
        "votes": (drawing.votes or 1) if verdict.accepted else None,
        "agreement": drawing.agreement,
    }
    return Entry(name, drawing, verdict, book, {key: str(cell) for key, cell in row.items() if cell not in (None, "")})


def entries_of(verdicts: Sequence[Verdict], books: Mapping[str, Book], prefix: str, section_side: str) -> list[Entry]:
    return [
        _entry(drawing, verdict, book, book.prefix or prefix, section_side)
        for verdict in verdicts
        for book in [books[verdict.page.sheet.source_id]]
        for drawing in sorted(verdict.statement.drawings, key=counter_of)
    ]


def selected(entries: Sequence[Entry], layout: Layout) -> list[Entry]:
    """Those that pass the filters, by their groups and then as they are to be sorted."""
    chosen = [entry for entry in entries if all(test.passes(entry.cells) for test in layout.filters)]
    if layout.filters and not chosen:
        tests = " and ".join(f"{test.column}{test.sign}{'|'.join(test.values)}" for test in layout.filters)
        raise SherdlabError(f"None of the {len(entries)} drawings has {tests}. Change the filter.")
    for order in reversed((*layout.groups, *layout.orders)):
        chosen.sort(key=lambda entry: order.key(entry.cells), reverse=order.descending)
    return chosen
