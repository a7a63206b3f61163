"""Gives plates the captions that are printed on other pages."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sherdlab_core.geometry import gaps_px
from sherdlab_core.reading.captions import Caption
from sherdlab_core.reading.keys import key_in
from sherdlab_core.reading.plates import Leaf, Plate, nearest
from sherdlab_core.reading.ratios import ratios_in

_FACING = re.compile(
    r"(?i)\(?\b(?:opposite|facing|overleaf|gegenüber\w*|a fianco|a fronte|ci-contre"
    r"|pagina hiernaast|p[aá]gina (?:siguiente|seguinte|opuesta))(?: page)?\b\)?"
)


def _fits(plate: Plate, caption: Caption, leaf: Leaf) -> float:
    """How well a caption on the next or previous page suits a plate that has none. Zero if it cannot be its."""
    listed, seen = set(key_in(ratios_in(caption.text).rest, plate.numbers).descriptions), set(plate.numbers) - {""}
    alike = len(listed & seen) / max(1, len(listed | seen))
    says_so = bool(_FACING.search(caption.text[:60]))
    length = leaf.sighting.text.height_px
    pictures = [
        box for box in leaf.sighting.others if box[3] - box[1] > 0.06 * length and box[2] - box[0] > 0.06 * length
    ]
    has_picture = bool((gaps_px([caption.box], pictures) < 0.15 * length).any())
    if not says_so and (has_picture or (listed and seen and alike < 0.3)):
        return 0
    # A list of plates is not the caption of the page that follows it.
    return 0 if len(leaf.captions) > 2 and alike < 0.8 else 1 + alike + says_so


def lend_captions(leaves: Sequence[Leaf], plates: Sequence[Plate], folios: dict[Leaf, str | None]) -> None:
    spare = [(caption, leaf) for leaf in leaves for caption in leaf.captions if not caption.items and caption.name]
    named, at = {plate.key for plate in plates}, defaultdict(list)
    for caption, leaf in spare:
        if caption.name and caption.name.key not in named:
            at[leaf.position].append((caption, leaf))
    offers = {
        plate: [
            (fit, step, caption, leaf)
            for step in (-1, 1)
            for caption, leaf in at[plate.leaf.position + step]
            if (fit := _fits(plate, caption, leaf))
        ]
        for plate in plates
        if plate.key is None
    }
    # A book keeps its captions on one side.
    sides = {
        side: sum(fit for offered in offers.values() for fit, step, *_ in offered if step == side) for side in (-1, 1)
    }
    lent = set()
    for plate, offered in offers.items():
        folio = folios[plate.leaf] or ""
        facing = (-1 if int(folio) % 2 else 1) if folio.isdecimal() else 0
        ranked = sorted(
            ((round(fit, 1), sides[step], step == facing), index)
            for index, (fit, step, caption, _) in enumerate(offered)
            if caption not in lent
        )
        if ranked and (len(ranked) == 1 or ranked[-1][0] > ranked[-2][0]):
            _, _, caption, leaf = offered[ranked[-1][1]]
            plate.captions.append((replace(caption, text=_FACING.sub("", caption.text[:60]) + caption.text[60:]), leaf))
            lent.add(caption)
    # A key under the plate's own name may be anywhere, as in a list of plates.
    for caption, leaf in spare:
        if caption.name and caption not in lent:
            for plate in nearest(plates, caption.name.key, leaf.number):
                plate.captions.append((caption, leaf))
