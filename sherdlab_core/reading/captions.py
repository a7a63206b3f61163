"""The captions on a page, and which drawings each is for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median

from sherdlab_core.arrays import Box
from sherdlab_core.geometry import bounds_of, box_round, gaps_px
from sherdlab_core.reading.headings import PlateName, heading_in, numeral_in
from sherdlab_core.reading.keys import Key, key_in, tidied
from sherdlab_core.reading.numbers import NUMBER_LIST, NUMBER_WORD
from sherdlab_core.reading.paragraphs import Paragraph
from sherdlab_core.reading.ratios import Ratios, ratios_in
from sherdlab_core.reading.sighting import Sighting
from sherdlab_core.records import ScaleBar

_LISTS_ITEMS = re.compile(rf"(?:{NUMBER_WORD}\s?)?\(?{NUMBER_LIST}[.:)]?\s+\S*\w")
# "Tav. 12, n. 3: ..." is a catalogue's entry for one item.
_NAMES_AN_ITEM = re.compile(rf",\s?\d|[:/]\d|,?\s?{NUMBER_WORD}\s?\d+[a-z]?\s?[:.]")
_MARGIN = 0.1


@dataclass(eq=False)
class Caption:
    name: PlateName | None
    text: str
    """What follows the name."""
    box: Box
    items: list[int] = field(default_factory=list)
    """Indices among the page's drawings."""
    bars: list[ScaleBar] = field(default_factory=list)

    def read(self, numbers: Sequence[str]) -> tuple[Key, Ratios]:
        ratios = ratios_in(self.text, keeping_bracketed=True)
        key = key_in(ratios.rest, numbers)
        in_title = ratios_in(key.title)
        ratios.general |= in_title.general
        in_entries = {number: ratios_in(said) for number, said in key.descriptions.items()}
        own = {number: min(found.general) for number, found in in_entries.items() if len(found.general) == 1}
        said = list(key.descriptions.values())
        # One ratio at the very end of the key is the plate's.
        if own and not ratios.general and all(key.descriptions[number] == said[-1] for number in own):
            ratios.general = set(own.values())
        else:
            ratios.of_item |= own
        return Key(tidied(in_title.rest), {number: tidied(found.rest) for number, found in in_entries.items()}), ratios


def _continues(last: Paragraph, paragraph: Paragraph, has_drawings: bool) -> bool:
    if heading_in(paragraph.text):
        return False
    if paragraph.block == last.block:
        return True
    is_close = gaps_px([last.box], [paragraph.box]).item() < 3 * last.line_px
    is_key = _LISTS_ITEMS.match(paragraph.text) or not tidied(ratios_in(paragraph.text).rest)
    return bool(is_key and (is_close or not has_drawings))


def _headed(paragraphs: Sequence[Paragraph], has_drawings: bool) -> Iterator[tuple[Caption, list[Paragraph]]]:
    for index, first in enumerate(paragraphs):
        if not (heading := heading_in(first.text)) or (_NAMES_AN_ITEM.match(heading[1]) and not has_drawings):
            continue
        own = [first]
        for paragraph in paragraphs[index + 1 :]:
            is_under = paragraph.box[1] - own[-1].box[3] < 2.5 * first.line_px and paragraph.box[1] > first.box[1]
            # A title, or a table's header, may stand between a heading and its key.
            is_title = (
                is_under
                and not any(map(_LISTS_ITEMS.match, (part.text for part in own)))
                and not heading_in(paragraph.text)
            )
            is_title &= len(paragraph.text) < 120 and (not has_drawings or (len(own) == 1 and not tidied(heading[1])))
            if _continues(own[-1], paragraph, has_drawings) or is_title:
                own.append(paragraph)
            elif heading_in(paragraph.text) or len(paragraph.text) > 30:
                break
        text = "\n".join([heading[1], *(part.text for part in own[1:])])
        yield Caption(heading[0], text, box_round(part.box for part in own)), own


def _bare_numeral(sighting: Sighting) -> Caption | None:
    """Older books put only XIV in a plate's corner."""
    text, top = sighting.text, min(bounds_of(item.drawing.outline)[1] for item in sighting.items)
    in_corner = [
        Caption(PlateName(True, numeral), "", line.box)
        for line in text.lines
        if line.box[3] < min(top, 1.5 * _MARGIN * text.height_px)
        and abs(line.middle[0] / text.width_px - 0.5) > 0.33
        and (numeral := numeral_in(line.text.strip(" .").replace("x", "X").replace("v", "V")))
        and numeral not in ("I", "L", "C")
        and not line.text.islower()
    ]
    return in_corner[0] if len(in_corner) == 1 else None


def _share_out(captions: Sequence[Caption], sighting: Sighting) -> None:
    boxes = [bounds_of(item.drawing.outline) for item in sighting.items]
    things = [*boxes, *sighting.others]
    # Captions stand under their figures, unless the first has nothing above it and the last has something below.
    highest, lowest = min(caption.box[1] for caption in captions), max(caption.box[3] for caption in captions)
    are_above = all(box[3] > highest for box in things) and any(box[1] > lowest for box in things)
    line_px = median(line.height_px for line in sighting.text.lines)

    def owner(box: Sequence[float], slack_px: float) -> Caption:
        x0, y0, x1, y1 = box

        def cost(caption: Caption) -> tuple[bool, float]:
            left, top, right, bottom = caption.box
            ahead = (y0 + y1) / 2 - top if are_above else bottom - (y0 + y1) / 2
            # A caption starts at its figure's left edge, and may be much shorter than the figure is wide.
            aside = max(2 * (left - x1), 0.3 * (x0 - right), 0)
            in_row = any(other is not caption and abs(other.box[1] - top) < 3 * line_px for other in captions)
            return ahead < -slack_px, abs(ahead) + aside * (3 if in_row else 1)

        return min(captions, key=cost)

    for index, box in enumerate(boxes):
        owner(box, 0).items.append(index)
    for bar in sighting.bars:
        owner(bar.box, 2 * line_px).bars.append(bar)


def captions_on(sighting: Sighting, paragraphs: Sequence[Paragraph]) -> tuple[list[Caption], list[Paragraph]]:
    """Also returns the paragraphs that belong to no caption of this page's drawings."""
    headed = list(_headed(paragraphs, bool(sighting.items)))
    captions = [caption for caption, _ in headed]
    if not sighting.items:
        return captions, list(paragraphs)
    used = [part for _, own in headed for part in own]
    rest = [paragraph for paragraph in paragraphs if paragraph not in used]
    # A running head repeats the caption's name.
    for caption in list(captions):
        twins = [other for other in captions if other.name and caption.name and other.name.key == caption.name.key]
        if caption is not max(twins, key=lambda twin: len(twin.text)):
            captions.remove(caption)
    captions = captions or list(filter(None, [_bare_numeral(sighting)]))
    if len(captions) <= 1:
        # The name may stand at the head of the page and the key at its foot.
        numbers = [item.drawing.fields.get("number", "") for item in sighting.items]
        below = max(bounds_of(item.drawing.outline)[3] for item in sighting.items)
        foot = [part for part in rest if part.box[1] > below and len(part.text) > 6]
        text = "\n".join(part.text for part in foot)
        listed = key_in(ratios_in(text).rest, numbers).descriptions
        if len(listed.keys() & numbers) >= max(2, len(numbers) / 2) and not (
            captions and key_in(captions[0].text, numbers).descriptions
        ):
            captions = captions or [Caption(None, "", box_round(part.box for part in foot))]
            captions[0].text += f"\n{text}"
            rest = [part for part in rest if part not in foot]
    if captions:
        _share_out(captions, sighting)
    return captions, rest
