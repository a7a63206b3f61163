"""Decides what stands where on which plate. It needs no pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from reportlab.lib.units import mm

from exporters.entries import Entry
from exporters.layout import Layout
from exporters.plates.cards import Card, card_of
from exporters.plates.packing import Place, Size, in_rows, packed
from exporters.selection import plainly

MARGIN_PT = 14 * mm
GAP_PT = 12
_HEADING_PT = 22
_NO_SCALE = "Scale unknown"


@dataclass(frozen=True, slots=True)
class Heading:
    path: tuple[str, ...]
    """The group, within its wider ones."""
    top_pt: int
    is_continued: bool


@dataclass(slots=True)
class Plate:
    reduction: float | None
    """`None` unless its drawings are at a true scale."""
    cards: list[tuple[Card, float, int]] = field(default_factory=list)
    """Each with its left and top, in the order of their numbers."""
    headings: list[Heading] = field(default_factory=list)
    used_pt: int = 0


def type_area(layout: Layout) -> Size:
    return int(layout.paper_pt[0] - 2 * MARGIN_PT), int(layout.paper_pt[1] - 2 * MARGIN_PT)


def size_of(card: Card) -> Size:
    """With the gap to its neighbours."""
    return math.ceil(card.width_pt) + GAP_PT, math.ceil(card.height_pt) + GAP_PT


def _arranged(sizes: Sequence[Size], room: Size, spare_pt: int, keeps_order: bool) -> list[list[Place]]:
    """The first page is what is spare below the last group."""
    if keeps_order:
        return in_rows(sizes, room, spare_pt)
    might_fit = sum(map(math.prod, sizes)) <= room[0] * spare_pt and all(height <= spare_pt for _, height in sizes)
    if might_fit and len(pages := packed(sizes, (room[0], spare_pt))) == 1:
        return pages
    return [[], *packed(sizes, room)]


def _plates(entries: Sequence[Entry], layout: Layout, reduction: float | None, above: tuple[str, ...]) -> list[Plate]:
    heading_pt = _HEADING_PT if above or layout.groups else 0
    width_pt, height_pt = type_area(layout)
    room = (width_pt + GAP_PT, height_pt - heading_pt + GAP_PT)
    columns = [group.column for group in layout.groups]
    plates: list[Plate] = []
    for _, group in groupby(entries, lambda entry: [plainly(entry.cells.get(name, "")) for name in columns]):
        cards = [card_of(entry, layout, (width_pt, height_pt - heading_pt)) for entry in group]
        path = (*above, *(f"{name}: {cards[0].entry.cells.get(name, 'not given')}" for name in columns))
        sizes, spare_pt = list(map(size_of, cards)), room[1] - plates[-1].used_pt if plates else 0
        has_begun = False
        for count, places in enumerate(_arranged(sizes, room, spare_pt, bool(layout.orders))):
            if not places:
                continue
            if count:
                plates.append(Plate(reduction))
            plate = plates[-1]
            if heading_pt:
                plate.headings.append(Heading(path, plate.used_pt, has_begun))
            top_pt, has_begun = plate.used_pt + heading_pt, True
            # The block is centred.
            shift_pt = (room[0] - max(x + sizes[at][0] for at, x, _ in places) - min(x for _, x, _ in places)) / 2
            plate.cards += [(cards[at], x + shift_pt, top_pt + y) for at, x, y in places]
            plate.used_pt = top_pt + max(y + sizes[at][1] for at, _, y in places)
    return plates


def plates_of(entries: Sequence[Entry], layout: Layout) -> list[Plate]:
    """`entries` are in the order of their groups. No plate mixes known scales with unknown ones."""
    if not layout.reduction:
        return _plates(entries, layout, None, ())
    known, unknown = ([entry for entry in entries if bool(entry.px_per_cm) == has] for has in (True, False))
    return _plates(known, layout, layout.reduction, ()) + _plates(unknown, layout, None, (_NO_SCALE,))
