"""catalogue.pdf: the plates, with their headings, scale bars, bookmarks and concordance."""

from collections.abc import Sequence
from pathlib import Path

from reportlab import rl_config
from reportlab.lib.units import inch, mm
from reportlab.pdfgen.canvas import Canvas

from exporters.layout import Layout
from exporters.plates.cards import NUMBER_SLOT, SECOND_BAR_PT, Card
from exporters.plates.concordance import draw_concordance, plate_key
from exporters.plates.lettering import FONT_PT, HEADING_FONT_PT, LINE_PT, QUIET_GREY, clipped, draw_scale_bar, font
from exporters.plates.paging import MARGIN_PT, Plate, type_area
from sherdlab_core.arrays import Pixels
from sherdlab_core.files import encoded
from sherdlab_core.vision.ink import shrink

_PRINT_DPI = 600
_BAR_PT = 50 * mm
_FOOTER_PT = MARGIN_PT / 2


def _figure(figures: Path, card: Card) -> Path:
    return figures / f"{card.entry.id}.jpg"


def keep_figure(figures: Path, card: Card, image: Pixels) -> None:
    """The image waits in that folder for its plate, so that a large catalogue needs no more memory."""
    zoom = _PRINT_DPI * card.image_pt[0] / inch / image.shape[1]
    # reportlab embeds a JPEG as it is; anything else it decodes and packs again.
    _figure(figures, card).write_bytes(encoded(shrink(image, zoom) if zoom < 0.75 else image, ".jpg"))


class _Printer:
    def __init__(self, file: Path, layout: Layout, figures: Path) -> None:
        rl_config.useA85 = 0
        self.canvas = Canvas(str(file), layout.paper_pt, invariant=True, initialFontName=font())  # type: ignore[arg-type]
        self._layout, self._figures = layout, figures
        self._width_pt, self._top_pt = type_area(layout)[0], layout.paper_pt[1] - MARGIN_PT
        self._bookmarked: tuple[str, ...] = ()

    def _card(self, card: Card, number: int, left_pt: float, top_pt: float) -> None:
        canvas, (width_pt, height_pt) = self.canvas, card.image_pt
        middle, y = left_pt + card.width_pt / 2, top_pt - height_pt
        canvas.drawImage(str(_figure(self._figures, card)), middle - width_pt / 2, y, width_pt, height_pt)
        if card.reduction and card.has_own_bar:
            y -= LINE_PT
            draw_scale_bar(canvas, middle - 0.8 * SECOND_BAR_PT, y, card.reduction, SECOND_BAR_PT)
        caption = card.caption.copy()
        if self._layout.concordance:
            caption[0] = f"{number}.{caption[0].removeprefix(NUMBER_SLOT)}"
        for grey, lines in ((0, caption), (QUIET_GREY, card.notes)):
            canvas.setFillGray(grey)
            for line in lines:
                y -= LINE_PT
                canvas.drawCentredString(middle, y, line)

    def _headings(self, plate: Plate, number: int) -> None:
        canvas = self.canvas
        canvas.setFont(font(), HEADING_FONT_PT)
        canvas.setLineWidth(0.3)
        for heading in plate.headings:
            y, key = self._top_pt - heading.top_pt, f"{plate_key(number)}-{heading.top_pt}"
            text = clipped(" / ".join(heading.path), self._width_pt - 60, HEADING_FONT_PT)
            canvas.drawString(MARGIN_PT, y - HEADING_FONT_PT, text + " (continued)" * heading.is_continued)
            canvas.line(MARGIN_PT, y - HEADING_FONT_PT - 4, MARGIN_PT + self._width_pt, y - HEADING_FONT_PT - 4)
            for level, name in enumerate((*heading.path, f"Plate {number}")):
                if level == len(heading.path) or heading.path[: level + 1] != self._bookmarked[: level + 1]:
                    canvas.bookmarkHorizontalAbsolute(f"{key}-{level}", y)
                    canvas.addOutlineEntry(" ".join(name.split()), f"{key}-{level}", level, closed=True)
            self._bookmarked = heading.path
        if not plate.headings:
            canvas.addOutlineEntry(f"Plate {number}", plate_key(number))

    def plate(self, plate: Plate) -> None:
        canvas, number = self.canvas, self.canvas.getPageNumber()
        canvas.bookmarkPage(plate_key(number))
        self._headings(plate, number)
        canvas.setFont(font(), FONT_PT)
        for count, (card, x, y) in enumerate(plate.cards, 1):
            self._card(card, count, MARGIN_PT + x, self._top_pt - y)
        notes = ["Unreviewed"] * any(not card.entry.verdict.accepted for card, _, _ in plate.cards)
        if not plate.cards:
            notes.append("No drawings")
        elif plate.reduction:
            # A bar beside nothing that it measures would mislead.
            own_bars = [card.has_own_bar for card, _, _ in plate.cards]
            if not all(own_bars):
                draw_scale_bar(canvas, MARGIN_PT, _FOOTER_PT, plate.reduction, _BAR_PT)
            notes += ["Another scale where marked"] * any(own_bars)
        else:
            notes.append("Not to scale" if self._layout.reduction else "No common scale")
        self.end_page(" \u00b7 ".join([*notes, "Plate"]))

    def end_page(self, footer: str = "Page") -> None:
        canvas = self.canvas
        canvas.setFont(font(), FONT_PT)
        canvas.setFillGray(QUIET_GREY)
        if self._layout.given.get("title"):
            canvas.drawString(MARGIN_PT, self._top_pt + 2 * LINE_PT, clipped(self._layout.title, self._width_pt))
        canvas.drawRightString(MARGIN_PT + self._width_pt, _FOOTER_PT, f"{footer} {canvas.getPageNumber()}")
        canvas.showPage()


def write_catalogue_pdf(file: Path, plates: Sequence[Plate], layout: Layout, figures: Path) -> None:
    printer = _Printer(file, layout, figures)
    printer.canvas.setTitle(layout.title)
    printer.canvas.setAuthor(layout.given.get("author") or "")
    # A viewer that fits the page to the printer's margins would change the scale.
    printer.canvas.setViewerPreference("PrintScaling", "None")
    for plate in plates or [Plate(None)]:
        printer.plate(plate)
    if layout.concordance and plates:
        draw_concordance(printer.canvas, plates, layout, printer.end_page)
    printer.canvas.save()
