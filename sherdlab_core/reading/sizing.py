"""Gives the drawings of a plate their scale and size."""

from collections.abc import Sequence
from dataclasses import replace

from sherdlab_core.reading.keys import tidied
from sherdlab_core.reading.numbers import stem_of
from sherdlab_core.reading.plates import Plate
from sherdlab_core.reading.ratios import Ratios, ratios_in
from sherdlab_core.reading.scales import fits_a_vessel, from_bars, reconciled
from sherdlab_core.records import Doubt, Drawing


def scaled_drawings(plate: Plate, ratios: Sequence[Ratios], plates_on_leaf: Sequence[Plate]) -> dict[int, Drawing]:
    leaf, sighting = plate.leaf, plate.leaf.sighting
    items = [sighting.items[index] for index in plate.items]
    outlines = [item.drawing.outline for item in items]
    # Another figure on the page keeps its bars, whether it is of pottery or not.
    foreign = [bar for caption in leaf.captions if caption.items != plate.items for bar in caption.bars]
    bars = [bar for bar in sighting.bars if bar not in foreign]
    by_bar = from_bars(outlines, bars, sighting.others)
    loose = [ratios_in(part.text) for part in leaf.prose if len(part.text) < 60]
    loose = [found for found in loose if len(tidied(found.rest)) < 4]
    general = set().union(*(found.general for found in ratios)) or set().union(*(found.general for found in loose))
    of_item = {number: value for found in (*loose, *ratios) for number, value in found.of_item.items()}
    drawings = {}
    for index, item, number, bar in zip(plate.items, items, plate.numbers, by_bar, strict=True):
        own = min(ratios_in(item.label).general, default=of_item.get(number, of_item.get(str(stem_of(number)))))
        scale, fields = reconciled(bar, own, general, leaf.paper_px_per_cm), dict(item.drawing.fields)
        if scale.px_per_cm and fits_a_vessel(item.drawing.outline, scale.px_per_cm):
            fields |= {"px_per_cm": f"{scale.px_per_cm:.2f}", **item.size.in_cm(scale.px_per_cm)}
        if len(plates_on_leaf) > 1 and plate.name:
            fields["figure"] = plate.name
        doubts: list[Doubt] = [*item.drawing.doubts, *filter(None, [scale.doubt])]
        drawings[index] = replace(item.drawing, fields=fields, doubts=tuple(doubts))
    return drawings
