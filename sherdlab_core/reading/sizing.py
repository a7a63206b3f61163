"""Gives the drawings of a plate their scale and size."""

from collections.abc import Sequence
from dataclasses import replace

from sherdlab_core.geometry import bounds_of, gaps_px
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
    # With several figures on a page, another figure's drawings keep their bars.
    rivals = [
        sighting.items[index].drawing.outline for other in plates_on_leaf if other is not plate for index in other.items
    ]
    gaps = gaps_px([bar.box for bar in sighting.bars], [bounds_of(outline) for outline in (*outlines, *rivals)])
    bars = [bar for bar, row in zip(sighting.bars, gaps, strict=True) if row.argmin() < len(outlines)]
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
