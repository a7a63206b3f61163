"""The page numbers that a book prints."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sherdlab_core.geometry import bounds_of
from sherdlab_core.reading.headings import SERIES
from sherdlab_core.reading.numbers import DASH
from sherdlab_core.reading.sighting import Sighting

_ALONE = re.compile(rf"(?:{DASH}|[\[(]|(?i:p|page|seite|pag)\.?)?\s*([1-9]\d{{0,3}})\s*(?:{DASH}|[\])])?")
_IN_HEAD = re.compile(r"^([1-9]\d{0,3})\s+\D{8}|\D{8}\s([1-9]\d{0,3})$")
_MARGIN = 0.13
_REACH_PAGES = 6


def _candidates(sighting: Sighting) -> Iterator[tuple[int, bool]]:
    """Each number in the head or foot, and whether it is placed as nothing but a page number would be."""
    text = sighting.text
    boxes = [
        *(line.box for line in text.lines if len(line.text) > 3),
        *(bounds_of(item.drawing.outline) for item in sighting.items),
    ]
    for line in text.lines:
        x, y = line.middle
        if _MARGIN < y / text.height_px < 1 - _MARGIN or re.search(SERIES, line.text):
            continue
        if alone := _ALONE.fullmatch(line.text):
            is_outermost = all(box[3] > line.box[1] for box in boxes) or all(box[1] < line.box[3] for box in boxes)
            near = [
                box
                for box in boxes[len(boxes) - len(sighting.items) :] + list(sighting.others)
                if box[1] - 3 * line.height_px < y < box[3] + 3 * line.height_px
            ]
            off_centre = abs(x / text.width_px - 0.5)
            yield int(alone[1]), is_outermost and not near and not 0.06 < off_centre < 0.27
        elif in_head := _IN_HEAD.search(line.text):
            yield int(in_head[1] or in_head[2]), False


def folios_of(sightings: Sequence[Sighting], positions: Sequence[int]) -> list[str | None]:
    """`positions` count the book's pages. A number is believed if it runs with its neighbours', or stands clear."""
    found = [dict(_candidates(sighting)) for sighting in sightings]
    offsets = {
        position: {number - position for number in numbers} for position, numbers in zip(positions, found, strict=True)
    }
    folios: list[str | None] = []
    for sighting, position, numbers in zip(sightings, positions, found, strict=True):
        before, after = (
            Counter(offset for step in range(1, _REACH_PAGES) for offset in offsets.get(position + way * step, ()))
            for way in (-1, 1)
        )
        running = [number for number in numbers if (before + after)[number - position]]
        clear = [number for number, is_clear in numbers.items() if is_clear]
        if running:
            folios.append(str(max(running, key=lambda number: (before + after)[number - position])))
        elif bridged := before & after:  # a plate often leaves its number unprinted
            folios.append(str(position + bridged.most_common(1)[0][0]))
        elif len(clear) == 1:
            folios.append(str(clear[0]))
        else:
            label = sighting.text.label
            folios.append(label if label and label != str(position) else None)
    return folios
