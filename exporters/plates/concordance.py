"""The pages that lead from each source's plate and number to ours."""

from collections.abc import Callable, Mapping, Sequence

from reportlab.pdfgen.canvas import Canvas

from exporters.layout import Layout
from exporters.plates.cards import Card
from exporters.plates.lettering import FONT_PT, HEADING_FONT_PT, LINE_PT, font, ratio_of, wrapped
from exporters.plates.paging import MARGIN_PT, Plate, type_area
from exporters.selection import Rank, rank_of
from sherdlab_core.current import MIRRORED

# Each column's share of the width.
_COLUMNS = {"Published as": 0.33, "Here": 0.09, "Scale": 0.06, "Mirrored": 0.09, "Id": 0.2, "File and page": 0.23}
_ROW_GAP_PT = 2


def _published_order(card: Card) -> list[Rank]:
    places = (rank_of(name, card.entry.cells.get(name, "")) for name in ("source", "page", "plate", "number"))
    return [rank_of("book", card.entry.book.citation), *places]


class _Table:
    """Rows that run on over as many pages as they need."""

    def __init__(self, canvas: Canvas, layout: Layout, end_page: Callable[[], None]) -> None:
        self._canvas, self._end_page = canvas, end_page
        self._width_pt, self._top_pt = type_area(layout)[0], layout.paper_pt[1] - MARGIN_PT
        self._y = self._top_pt

    def begin(self, title: str, columns: Mapping[str, float]) -> None:
        self._title, self._columns = title, columns
        if self._y < MARGIN_PT + 10 * LINE_PT:
            self._turn()
        self._y -= 2 * LINE_PT * (self._y < self._top_pt)
        self._canvas.bookmarkHorizontalAbsolute(title, self._y)
        self._canvas.addOutlineEntry(title, title)
        self._head()

    def _turn(self) -> None:
        self._end_page()
        self._y = self._top_pt

    def _head(self) -> None:
        canvas = self._canvas
        canvas.setFont(font(), HEADING_FONT_PT)
        canvas.drawString(MARGIN_PT, self._y - HEADING_FONT_PT, self._title)
        canvas.setFont(font(), FONT_PT, LINE_PT)
        self._y -= 2 * LINE_PT
        self.row(list(self._columns))
        canvas.setLineWidth(0.3)
        canvas.line(MARGIN_PT, self._y - 1, MARGIN_PT + self._width_pt, self._y - 1)
        self._y -= _ROW_GAP_PT

    def row(self, cells: Sequence[str], link: str = "") -> None:
        widths_pt = [share * self._width_pt for share in self._columns.values()]
        columns = [wrapped(cell, width_pt - 4) for cell, width_pt in zip(cells, widths_pt, strict=True)]
        height_pt = max(map(len, columns)) * LINE_PT + _ROW_GAP_PT
        if self._y - height_pt < MARGIN_PT:
            self._turn()
            self._head()
        text = self._canvas.beginText()
        for at, lines in enumerate(columns):
            text.setTextOrigin(MARGIN_PT + sum(widths_pt[:at]), self._y - LINE_PT)
            for line in lines:
                text.textLine(line)
        self._canvas.drawText(text)
        if link:
            self._canvas.linkRect("", link, (MARGIN_PT, self._y - height_pt, MARGIN_PT + self._width_pt, self._y))
        self._y -= height_pt


def plate_key(number: int) -> str:
    """Names a plate as the target of links and bookmarks."""
    return f"plate-{number}"


def draw_concordance(canvas: Canvas, plates: Sequence[Plate], layout: Layout, end_page: Callable[[], None]) -> None:
    """Each row is a link to its plate. The books' credits follow."""
    placed = [
        (card, page, number) for page, plate in enumerate(plates, 1) for number, (card, *_) in enumerate(plate.cards, 1)
    ]
    placed.sort(key=lambda place: _published_order(place[0]))
    table = _Table(canvas, layout, end_page)
    table.begin("Concordance", _COLUMNS)
    for card, page, number in placed:
        cells = card.entry.cells
        scale = ratio_of(card.reduction) if card.reduction else "none"
        here, source = f"pl. {page}.{number}", f"{cells['source']}, {cells['page']}"
        table.row([card.citation, here, scale, cells[MIRRORED], cells["id"], source], plate_key(page))
    if credits := sorted({(book.citation, book.credit) for card, *_ in placed if (book := card.entry.book).credit}):
        table.begin("Sources", {"Cited as": 0.25, "Credit": 0.75})
        for credit in credits:
            table.row(credit)
    end_page()
