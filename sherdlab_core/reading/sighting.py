"""All that can be learnt from one page alone: its drawings, their numbers and sizes, its bars and its text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from sherdlab_core.arrays import Box, Pixels
from sherdlab_core.geometry import gaps_px, grown, window
from sherdlab_core.parallel import in_parallel
from sherdlab_core.reading.bars import bars_on
from sherdlab_core.reading.headings import heading_in
from sherdlab_core.reading.labels import Label, assigned, label_in, numbers_of
from sherdlab_core.reading.lengths import UNIT
from sherdlab_core.reading.lettering import Run, line_of, runs_on
from sherdlab_core.reading.measures import Size, size_of
from sherdlab_core.reading.text import Line, PageText
from sherdlab_core.records import Doubt, Drawing, ScaleBar
from sherdlab_core.vision.finder import Finder, Found
from sherdlab_core.vision.tracing import TracedPage

_SURE = 0.85
_UNEXPLAINED = 0.6
_OF_A_BAR = re.compile(rf"(?:[\dOo.,\s]|{UNIT})*")
_FEWEST_LINES_OF_A_LAYER = 5


@dataclass(frozen=True, slots=True)
class Item:
    drawing: Drawing
    size: Size
    label: str = ""
    """All of the line that holds its number."""


@dataclass(frozen=True, slots=True)
class Sighting:
    text: PageText
    """Less the item numbers and the lettering of bars."""
    items: tuple[Item, ...] = ()
    bars: tuple[ScaleBar, ...] = ()
    others: tuple[Box, ...] = ()
    """Large things that are not drawings: plans, photographs, other finds."""
    other_numbers: tuple[str, ...] = ()
    """Item numbers that belong to no drawing."""
    is_read: bool = True
    """A scanned page without drawings is read only if a plate turns out to need it."""
    certainty: float = 1


def _owned(page: TracedPage, found: Sequence[Found]) -> Pixels:
    owned = np.zeros(len(page.strokes.boxes), bool)
    for entry in found:
        owned[page.strokes.labels[window(entry.claim.box)][entry.claim.own]] = True
    return owned


def _others(page: TracedPage, owned: Pixels) -> Pixels:
    """In page pixels. A frame round the plate is none."""
    sides = (page.strokes.boxes[:, 2:] - page.strokes.boxes[:, :2]) / max(page.ink.shape)
    is_frame = (sides.min(axis=1) > 0.25) & (
        page.strokes.area_px < 0.03 * sides.prod(axis=1) * max(page.ink.shape) ** 2
    )
    chosen = ~owned & ~is_frame & (sides[:, 1] > 0.022) & (sides[:, 0] > 0.004)
    chosen[0] = False
    return np.asarray(page.strokes.boxes[chosen] / np.tile(page.zooms, 2)).round().astype(int)


def _crowding(page: TracedPage, run: Run) -> float:
    """All the ink round a run, over its own."""
    around = page.strokes.inked[window(grown(run.box, 0.5 * run.height_px, page.ink.shape))]
    return float(around.sum() / page.strokes.area_px[run.members].sum())


def _stands_alone(page: TracedPage, run: Run) -> bool:
    """As a number does that has been taken for part of a drawing, and ornament does not."""
    return len(run.members) <= 5 and run.box[2] - run.box[0] < 4 * run.height_px and _crowding(page, run) < 2.2


def _in_prose(line: Line, prose: Sequence[Line]) -> bool:
    """The last word of a caption may be a number, alone on its line."""
    return any(
        abs(other.box[0] - line.box[0]) < line.height_px
        and -line.height_px < line.box[1] - other.box[3] < 0.6 * line.height_px
        for other in prose
    )


def _labels(lines: Sequence[Line], drawings: int) -> list[Label]:
    prose = [line for line in lines if len(line.text) > 30]
    headings = {line: heading[0] for line in lines if (heading := heading_in(line.text)) and not heading[1].strip(" .")}
    # Where each drawing is a "Fig. 7" of its own, that is its label.
    if len(headings) >= max(3, 0.7 * drawings):
        return [Label(line, {name.number: 1}) for line, name in headings.items()]
    return [label for line in lines if (label := label_in(line)) and not _in_prose(line, prose)]


def _covered(page: TracedPage, lines: Sequence[Line]) -> Pixels:
    """Flags the strokes that lie wholly within a line's box."""
    covered, strokes = np.zeros(len(page.strokes.boxes), bool), page.strokes.boxes
    for line in lines:
        box = grown(line.box * np.tile(page.zooms, 2), 2 + 0.2 * line.height_px * page.zooms[1], page.ink.shape)
        covered |= ((strokes[:, :2] >= box[:2]) & (strokes[:, 2:] <= box[2:])).all(axis=1)
    return covered


def _numbered(
    page: TracedPage, found: Sequence[Found], lines: list[Line], owned: Pixels, others: Pixels
) -> dict[int, Label]:
    outlines, labels = [entry.drawing.outline for entry in found], _labels(lines, len(found))
    given = assigned(outlines, labels, others)
    if len(given) == len(found) and not any(label.line.is_recognised for label in given.values()):
        return given
    # A number that stands close to its drawing, or in it, may have been taken for a part of it, or half of it may.
    heights = [label.line.height_px * page.zooms[1] for label in given.values() if label.is_telling]
    length, stroke_heights = max(page.ink.shape), np.diff(page.strokes.boxes[:, 1::2])[:, 0]
    least, most = np.median(heights) * np.array([0.7, 1.3]) if len(heights) > 1 else (0.004 * length, 0.02 * length)
    runs = runs_on(
        page, (stroke_heights >= least) & (stroke_heights <= most), [line for line in lines if not line.is_recognised]
    )
    runs = [run for run in runs if owned[run.members].any() and _stands_alone(page, run)]
    for line in filter(None, in_parallel(lambda run: line_of(page, run), runs[: 3 * len(found)])):
        label = label_in(line)
        if label and line.text[:1].isdigit() and sum(label.readings.values()) > 0.55 and (heights or label.is_telling):
            apart = gaps_px([other.line.box for other in labels], [line.box])[:, 0] > 0
            labels = [*compress(labels, apart), label]
    return assigned(outlines, labels, others)


def _orientation_doubts(found: Found) -> tuple[Doubt, ...]:
    """The classes lean to upright and left, so an even chance here is real evidence of a turn."""
    position, rotation = found.chances.get("position", {}), found.chances.get("rotation", {})
    unsure = [
        text
        for chance, text in (
            (position.get("BOTTOM", 0), "it may be upside down"),
            (rotation.get("RIGHT", 0), "the section's side is unsure"),
        )
        if 1 - _SURE < chance < _SURE
    ]
    return tuple(Doubt("orientation", text) for text in unsure)


def read_text(page: TracedPage, layer: PageText, usable: Pixels | None = None, drawings: int = 0) -> list[Line]:
    """The layer's lines, and those that only the ink holds."""
    runs = runs_on(page, np.ones(len(page.strokes.boxes), bool) if usable is None else usable, layer.lines)
    # With no number left to look for, a few strokes among many others are ornament.
    if 0 < drawings <= len(_labels(layer.lines, drawings)):
        runs = [run for run in runs if run.box[2] - run.box[0] > 6 * run.height_px or _crowding(page, run) < 1.6]
    recognised = in_parallel(lambda run: line_of(page, run), runs)
    return [*layer.lines, *filter(None, recognised)]


def _is_only_text(page: TracedPage, layer: PageText) -> bool:
    """Whether the layer's words, and rules, account for all the ink. The networks then need not look."""
    sides = page.strokes.boxes[:, 2:] - page.strokes.boxes[:, :2]
    rest = ~_covered(page, layer.lines) & (sides.min(axis=1) > 0.003 * max(page.ink.shape))
    return len(layer.lines) >= _FEWEST_LINES_OF_A_LAYER and not rest[1:].any()


def sight(pixels: Pixels, layer: PageText | None, finder: Finder) -> Sighting:
    page = TracedPage(pixels)
    layer = layer or PageText((), pixels.shape[1], pixels.shape[0])
    found, certainty = ([], 1.0) if _is_only_text(page, layer) else finder.find(page)
    owned = _owned(page, found)
    others = _others(page, owned)
    # A figure in which the model sees nothing at all may be in a style that it does not know.
    if ((others[:, 2:] - others[:, :2]).min(axis=1) > 0.04 * max(pixels.shape)).any():
        certainty = min(certainty, _UNEXPLAINED)
    if not found:
        is_read = len(layer.lines) >= _FEWEST_LINES_OF_A_LAYER
        return Sighting(layer, others=tuple(map(tuple, others[:20].tolist())), is_read=is_read, certainty=certainty)
    lines = read_text(page, layer, ~owned, len(found))
    bars = bars_on(page, ~owned & ~_covered(page, [line for line in lines if sum(map(str.isalpha, line.text)) > 11]))
    if bars:
        # A bar's own 5 is no item number.
        beside = gaps_px([line.box for line in lines], [box for _, box in bars]).min(axis=1) == 0
        lines = [
            line for line, near in zip(lines, beside, strict=True) if not (near and _OF_A_BAR.fullmatch(line.text))
        ]
    labels = _numbered(page, found, lines, owned, others)
    numbers, lettering = numbers_of(labels), _covered(page, [label.line for label in labels.values()])

    def item(index: int) -> Item:
        drawing = finder.without(page, found[index], lettering).drawing
        fields = {"number": numbers[index]} if index in numbers else {}
        drawing = replace(drawing, fields=fields, doubts=_orientation_doubts(found[index]))
        return Item(drawing, size_of(page, drawing), labels[index].line.text if index in labels else "")

    taken = {label.line for label in labels.values()}
    rest = [line for line in lines if line not in taken]
    spare = _labels(rest, len(found))
    near = gaps_px([label.line.box for label in spare], others).min(axis=1, initial=np.inf)
    other_numbers = [label.number for label, gap in zip(spare, near, strict=True) if gap < 4 * label.line.height_px]
    return Sighting(
        replace(layer, lines=tuple(replace(line, numbers={}) for line in rest)),
        tuple(in_parallel(item, range(len(found)))),
        tuple(bar for bar, _ in bars),
        tuple(map(tuple, others[:200].tolist())),
        tuple(other_numbers),
        certainty=certainty,
    )


def sight_in(pixels: Pixels, box: Box, finder: Finder) -> Drawing | None:
    """The drawing that a person has put a box round, with its number if the box holds that too."""
    page = TracedPage(pixels)
    if not (found := finder.find_in(page, box)):
        return None
    x0, y0, x1, y1 = box * np.tile(page.zooms, 2)
    within = ((page.strokes.boxes[:, :2] >= (x0, y0)) & (page.strokes.boxes[:, 2:] <= (x1, y1))).all(axis=1)
    owned = _owned(page, [found])
    # A number that the box cuts through would be read in part.
    runs = [run for run in runs_on(page, ~owned, ()) if within[run.members].all()]
    lines = [line for run in runs[:8] if (line := line_of(page, run))]
    numbers = numbers_of(assigned([found.drawing.outline], _labels(lines, 1), []))
    return replace(found.drawing, fields={"number": numbers[0]} if numbers else {})
