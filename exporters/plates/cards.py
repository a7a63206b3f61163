"""A drawing with its label, at the size at which it will be printed."""

import math
from dataclasses import dataclass

from reportlab.lib.units import cm, inch, mm

from exporters.entries import Entry
from exporters.layout import Layout
from exporters.plates.lettering import LINE_PT, text_pt, wrapped
from sherdlab_core.current import CITATION, MIRRORED
from sherdlab_core.geometry import box_of
from sherdlab_core.records import A4_LENGTH_MM, Sheet

NUMBER_SLOT = "000."
"""Keeps room in a label for the number that its place on the plate will give it."""
SECOND_BAR_PT = 30 * mm
_SECOND_BAR_LABEL_PT = 80
_SMALLEST_SHEET_PT = 80 * mm
_NARROWEST_PT = 96
_USUAL_LINES = 4
_LONGEST_CITATION = 400


@dataclass(frozen=True, slots=True)
class Card:
    entry: Entry
    image_pt: tuple[float, float]
    width_pt: float
    citation: str
    caption: list[str]
    notes: list[str]
    """The lines of the citation, and of what has been done to the drawing."""
    reduction: float | None
    """`None` unless it is at a true scale."""
    has_own_bar: bool

    @property
    def height_pt(self) -> float:
        return self.image_pt[1] + (len(self.caption) + len(self.notes) + self.has_own_bar) * LINE_PT + 2


def _printed_dpi(sheet: Sheet) -> float:
    length_px = max(sheet.width_px, sheet.height_px)
    if not sheet.dpi:
        return length_px / (A4_LENGTH_MM * mm / inch)
    # An image that was shrunk for the web keeps its scan's dpi, and would print as a speck.
    return min(sheet.dpi, length_px / (_SMALLEST_SHEET_PT / inch))


def card_of(entry: Entry, layout: Layout, room_pt: tuple[int, int]) -> Card:
    """One that fits the room. At a true scale, a drawing that is too large is halved until it does."""
    page, cells = entry.verdict.page, entry.cells
    x0, y0, x1, y1 = box_of(entry.drawing.outline, *page.size_px)
    caption = layout.caption.of(cells)
    if layout.concordance:
        caption[:1] = [" ".join([NUMBER_SLOT, *caption[:1]])]
    citation = cells[CITATION][:_LONGEST_CITATION]
    # A long text gets a wider card, and neither an id nor a file's name is broken.
    label_pt = max(_NARROWEST_PT, *(text_pt(text) / _USUAL_LINES for text in (*caption, citation)))
    label_pt = max(label_pt, text_pt(f"{NUMBER_SLOT} " * layout.concordance + entry.id) + 1)
    label_pt = max(label_pt, min(2 * _NARROWEST_PT, max(map(text_pt, citation.split()), default=0)))

    def card(pt_per_px: float, notes: list[str], reduction: float | None = None) -> Card:
        image_pt, has_own_bar = (
            ((x1 - x0) * pt_per_px, (y1 - y0) * pt_per_px),
            reduction not in (None, layout.reduction),
        )
        width_pt = min(room_pt[0], max(image_pt[0], label_pt, has_own_bar * (SECOND_BAR_PT + _SECOND_BAR_LABEL_PT)))
        notes = [citation, ", ".join([*notes, *["mirrored"] * (cells[MIRRORED] == "yes")])]
        above, below = ([line for text in part for line in wrapped(text, width_pt)] for part in (caption, notes))
        return Card(entry, image_pt, width_pt, citation, above, below, reduction, has_own_bar)

    def excess(tried: Card) -> float:
        """The share of the image's size that has to go."""
        return max(1 - room_pt[0] / tried.image_pt[0], (tried.height_pt - room_pt[1]) / tried.image_pt[1])

    if (reduction := layout.reduction) and entry.px_per_cm:
        while excess(fitted := card(cm / entry.px_per_cm / reduction, [], reduction)) > 0:
            reduction *= 2
        return fitted
    zoom, pt_per_px, notes = 1.0, inch / _printed_dpi(page.sheet), ["scale unknown"] if layout.reduction else []
    fitted = card(pt_per_px, notes)
    while (share := excess(fitted)) > 0:
        zoom *= 1 - min(0.5, max(0.005, share))
        fitted = card(pt_per_px * zoom, [*notes, f"reduced to {math.floor(zoom * 100)}%"])
    return fitted
