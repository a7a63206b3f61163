"""Finds the lines of lettering among a page's strokes, and reads them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sherdlab_core.arrays import Box, Pixels
from sherdlab_core.geometry import box_round, grown, window
from sherdlab_core.reading.recogniser import Reading, recognise
from sherdlab_core.reading.text import Line
from sherdlab_core.vision.ink import resize
from sherdlab_core.vision.strokes import Strokes
from sherdlab_core.vision.tracing import TracedPage

# Heights of a letter, as shares of the page's length.
_SMALLEST, _LARGEST = 0.0025, 0.04
_FAINTEST_PEAK = 55
_MOST_LINES = 600


@dataclass(frozen=True)
class Run:
    """Strokes that stand side by side as letters do."""

    box: Box
    members: Pixels
    """Their numbers among the page's strokes."""

    @property
    def height_px(self) -> int:
        return self.box[3] - self.box[1]


def _chained(boxes: Pixels, reach_px: Pixels, shape: tuple[int, ...]) -> Iterator[Pixels]:
    """The indices of boxes whose middle bands touch, once each has reached out sideways."""
    bands = np.zeros(shape, np.uint8)
    middles, half = (boxes[:, 1] + boxes[:, 3]) // 2, (boxes[:, 3] - boxes[:, 1]) // 5
    for x0, x1, y0, y1 in np.stack(
        [boxes[:, 0] - reach_px, boxes[:, 2] + reach_px, middles - half, middles + half], 1
    ).tolist():
        bands[y0 : y1 + 1, max(0, x0) : x1] = 1
    chains = cv2.connectedComponents(bands, connectivity=4)[1][middles, boxes[:, 0]]
    order = np.argsort(chains, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(chains[order])) + 1) if len(order) else ()


def runs_among(strokes: Strokes, usable: Pixels, heights_px: tuple[float, float]) -> list[Run]:
    """`usable` has a flag for each stroke."""
    width, height = (strokes.boxes[:, 2:] - strokes.boxes[:, :2]).T
    letters = usable & (height >= heights_px[0]) & (height <= heights_px[1]) & (width < 9 * height)
    dashes = usable & (height < heights_px[0]) & (width > 1.5 * height) & (width < heights_px[1] / 2)
    parts = np.flatnonzero(letters | dashes)
    parts = parts[parts > 0]
    reach = np.where(letters, 0.5 * height, 0.4 * width)[parts].round().astype(int)
    words = [parts[chain] for chain in _chained(strokes.boxes[parts], reach, strokes.labels.shape)]
    words = [word for word in words if letters[word].any()]
    boxes = np.array([box_round(strokes.boxes[word].tolist()) for word in words], int).reshape(-1, 4)
    # Justified prose has wider spaces than would be safe between two item numbers.
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    reach = np.where(width > 2.5 * height, 0.9 * height, 0.2 * height).round().astype(int)
    return [
        Run(box_round(boxes[chain].tolist()), np.concatenate([words[index] for index in chain]))
        for chain in _chained(boxes, reach, strokes.labels.shape)
    ]


def read_run(run: Run, strokes: Strokes, grey: Pixels, stretch: float = 1) -> tuple[Reading, int]:
    """`grey` is what `strokes` were traced from, at any size. Also returns the x there at which the reading starts."""
    x0, y0, x1, y1 = run.box
    area = grown(
        (x0 - 0.2 * run.height_px, y0, x1 + 0.2 * run.height_px, y1), 0.22 * run.height_px, strokes.labels.shape
    )
    # Stops and accents belong to the line. The tails of its neighbours and the edge of a pot do not.
    labels = strokes.labels[window(area)]
    near = np.unique(labels)
    boxes = strokes.boxes[near]
    foreign = near[((boxes[:, :2] < area[:2]) | (boxes[:, 2:] > area[2:])).any(axis=1) & (near > 0)]
    zooms = np.tile(np.array(grey.shape[::-1]) / strokes.labels.shape[::-1], 2)
    box = grown(np.round(zooms * area).tolist(), 0, grey.shape)
    crop = grey[window(box)]
    ink: Pixels = cv2.subtract(np.full_like(crop, np.percentile(crop, 70)), crop)
    if len(foreign):
        ink[resize(np.isin(labels, foreign).view(np.uint8) * np.uint8(255), *ink.shape[::-1]) > 0] = 0
    return recognise(ink, stretch), box[0]


def runs_on(page: TracedPage, usable: Pixels, known: Sequence[Line]) -> list[Run]:
    """Those among the `usable` strokes that no `known` line covers."""
    strokes, length = page.strokes, max(page.ink.shape)
    covered = np.zeros(page.ink.shape, bool)
    for line in known:
        covered[
            window(grown(line.box * np.tile(page.zooms, 2), 0.15 * line.height_px * page.zooms[1], covered.shape))
        ] = True
    x, y = ((strokes.boxes[:, :2] + strokes.boxes[:, 2:]) // 2).T
    runs = runs_among(strokes, usable & ~covered[y, x], (_SMALLEST * length, _LARGEST * length))
    # What shows through from the other side of the leaf is not to be read.
    runs = [run for run in runs if page.ink[window(run.box)].max() >= _FAINTEST_PEAK]
    return sorted(runs, key=lambda run: -len(run.members))[:_MOST_LINES]


def line_of(page: TracedPage, run: Run) -> Line | None:
    """`None` if it is no lettering after all."""
    reading, _ = read_run(run, page.strokes, page.grey)
    text, box = reading.text, grown(run.box / np.tile(page.zooms, 2), 0, page.grey.shape)
    is_short = len(text) <= 5 and box[2] - box[0] < 4.5 * (box[3] - box[1])
    numbers = reading.as_numbers() if is_short else {}
    if re.search(r"(?<![^\W\d_])[IVXL]*[Il1]{2}[IVXl1]*\b", text[:16].replace("11", "")):
        # The recogniser miscounts the strokes of III unless they stand well apart.
        text = read_run(run, page.strokes, page.grey, stretch=1.7)[0].text
    if (reading.sureness < 0.6 or not any(map(str.isalnum, text))) and not any(
        number[:1].isdigit() for number in numbers
    ):
        return None
    # A digit that touches the drawing is lost with it, and the rest would pass for a whole number.
    x0, y0, x1, y1 = run.box
    sides = page.strokes.labels[
        window(grown((x0 - 0.4 * run.height_px, y0, x1 + 0.4 * run.height_px, y1), 0, page.ink.shape))
    ]
    trust = 0.6 if np.isin(sides, [0, *run.members], invert=True).mean() > 0.03 else 1
    return Line(text, box, True, {number: trust * chance for number, chance in numbers.items()})
