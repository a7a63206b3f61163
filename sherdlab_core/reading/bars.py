"""Finds scale bars, and reads how long they say that they are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from sherdlab_core.arrays import Box, Pixels
from sherdlab_core.geometry import box_round, grown, window
from sherdlab_core.reading.lengths import UNIT, cm_in
from sherdlab_core.reading.lettering import read_run, runs_among
from sherdlab_core.records import ScaleBar
from sherdlab_core.vision.ink import ink_of
from sherdlab_core.vision.strokes import Strokes
from sherdlab_core.vision.tracing import TracedPage

_MOST_BARS = 30
_WORD = re.compile(rf"(?P<value>\d+(?:[.,]\d+)?|(?<![^\W_])[Oo](?![^\W_]))|(?<![^\W\d_])(?P<unit>{UNIT})(?![^\W_])")


@dataclass(frozen=True)
class _Rule:
    """The drawn part of a bar, lying along x."""

    box: Box
    marks: Pixels
    """The x of its ends, and of every tick and change of colour."""


def _candidates(boxes: Pixels, length_px: int) -> Iterator[Box]:
    """Flat strokes, and rows of equal blocks: an alternating bar without an outline."""
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    flat = boxes[(width > 1.5 * height) & (width > 0.005 * length_px) & (height < 0.035 * length_px)]
    left = sorted(map(tuple, flat[np.argsort(flat[:, 0] - flat[:, 2])[:300]].tolist()))
    while left:
        row = [left.pop(0)]
        for box in list(left):
            x0, y0, x1, y1 = row[-1]
            alike = abs(box[1] - y0) <= 2 and abs(box[3] - y1) <= 2
            if alike and 0 <= box[0] - x1 <= 1.15 * max(x1 - x0, box[2] - box[0]) and x1 - x0 < 14 * (y1 - y0):
                row.append(box)
                left.remove(box)
        x0, y0, x1, y1 = box = box_round(row)
        if 0.015 * length_px < x1 - x0 < 0.7 * length_px and x1 - x0 > 3.5 * (y1 - y0):
            yield box


def _rule_in(strokes: Strokes, box: Box) -> _Rule | None:
    width, height = (strokes.boxes[:, 2:] - strokes.boxes[:, :2]).T
    pieces = np.setdiff1d(strokes.labels[window(box)], [0])
    long = pieces[(width[pieces] > 1.5 * height[pieces]) & (width[pieces] > 0.06 * (box[2] - box[0]))]
    if not len(long):
        return None
    # A faded line breaks up. Its short pieces lie level with the long ones.
    _, top, _, bottom = box_round(strokes.boxes[long].tolist())
    chosen = pieces[(strokes.boxes[pieces, 1] >= top - 2) & (strokes.boxes[pieces, 3] <= bottom + 2)]
    x0, y0, x1, y1 = box = box_round(strokes.boxes[chosen].tolist())
    own = np.isin(strokes.labels[window(box)], chosen)
    # Straight, give or take the skew of a scan. Words are not, and neither is a sherd's section.
    thickened = cv2.dilate(own.view(np.uint8), np.ones((1 + (x1 - x0) // 60, 1), np.uint8))
    spine = np.flatnonzero(thickened[thickened.sum(axis=1).argmax()])
    if len(spine) < (0.9 if len(chosen) == 1 else 0.45) * (x1 - x0) or x1 - x0 < 12:
        return None
    depth = own.sum(axis=0)
    thinnest = max(1.0, float(np.percentile(depth[depth > 0], 15)))
    edges = np.flatnonzero(np.diff(depth > thinnest + 0.3 * (depth.max() - thinnest) + 1, prepend=False, append=False))
    marks = [0.0, *edges, x1 - x0]
    for start, end in edges.reshape(-1, 2):
        if end - start < min(0.04 * (x1 - x0), y1 - y0):  # a tick counts from its middle
            marks = [(start + end) / 2 if start - 1 <= mark <= end + 1 else mark for mark in marks]
    return _Rule(box, np.unique(marks) + x0)


def _words_by(rule: _Rule, strokes: Strokes, grey: Pixels, upright: bool) -> Iterator[tuple[re.Match[str], float, int]]:
    """The numbers and units, each with its place along the rule and its height."""
    box = rule.box if upright else (rule.box[1], rule.box[0], rule.box[3], rule.box[2])
    length = rule.box[2] - rule.box[0]
    apart = ((strokes.boxes[:, :2] >= box[2:]) | (strokes.boxes[:, 2:] <= box[:2])).any(axis=1)
    apart |= (strokes.boxes[:, 2:] - strokes.boxes[:, :2]).max(axis=1) < 0.06 * length
    for run in runs_among(strokes, apart, (max(4, 0.012 * length), 0.6 * length)):
        gaps = np.maximum(np.subtract(run.box[:2], box[2:]), np.subtract(box[:2], run.box[2:]))
        if gaps[1] > 2.2 * run.height_px or gaps[0] > 3 * run.height_px:
            continue
        reading, left = read_run(run, strokes, grey)
        letters = [(letter[:1], x) for letter, _, x in reading.letters()]
        # The recogniser drops the spaces between the digits along a bar.
        spaced = [
            pair
            for (letter, x), (_, before) in zip(letters, letters[:1] + letters, strict=False)
            for pair in [(" ", x)] * bool(letter.isdigit() and x - before > 1.25 * run.height_px) + [(letter, x)]
        ]
        for match in _WORD.finditer("".join(letter for letter, _ in spaced)) if reading.sureness > 0.5 else ():
            x = left + (spaced[match.start()][1] + spaced[match.end() - 1][1]) / 2
            yield match, x if upright else (run.box[1] + run.box[3]) / 2, run.height_px


def _span(rule: _Rule, values: list[tuple[float, float]], text_px: float) -> tuple[float, float, float] | None:
    """From where to where the rule measures how many units. `values` are numbers with their places."""
    first, last = rule.marks[0], rule.marks[-1]
    zeros = [place for value, place in values if value == 0]
    if not zeros:
        # One number is the whole bar's. Of several, the first may be missing its 0.
        if len(values) == 1:
            return first, last, values[0][0]
        zeros = [first]
    start = _snapped(rule, zeros[0], 1.5 * text_px)
    for top, place in sorted(values, reverse=True)[:2]:
        end = _snapped(rule, place, text_px * (1.5 + 0.7 * len(f"{top:g}")) + 0.06 * (last - first))
        if top and abs(end - start) > 0.3 * (last - first):
            # Left of the 0 a bar may be divided more finely.
            between = [(value, at) for value, at in values if 0 < value < top and (at - start) * (end - start) > 0]
            agreeing = [abs((at - start) / (end - start) - value / top) < 0.07 for value, at in between]
            if sum(agreeing) >= 0.6 * len(agreeing) and (agreeing or top == max(values)[0]):
                return min(start, end), max(start, end), top
    return None


def _snapped(rule: _Rule, place: float, reach_px: float) -> float:
    """A number near an end is that end's, even if its unit has pushed it inwards."""
    ends = rule.marks[[0, -1]]
    marks = ends if np.abs(ends - place).min() < reach_px else rule.marks
    return float(marks[np.abs(marks - place).argmin()])


def _bar_at(page: TracedPage, traced: Box, upright: bool) -> tuple[ScaleBar, Box] | None:
    box = np.array(traced) / np.tile(page.zooms, 2)
    reach = min(1.2 * max(box[2:] - box[:2]), 0.045 * max(page.grey.shape))
    area = grown((box[0] - reach, box[1], box[2] + reach, box[3]), reach, page.grey.shape)
    # At full size or more, and by its dark core, a bar comes apart from the numbers that nearly touch it.
    zoom = max(1, round(2400 / max(page.grey.shape)))
    grey = cv2.resize(page.grey[window(area)], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    x0, y0, x1, y1 = local = grown((box - np.tile(area[:2], 2)) * zoom, 0, grey.shape)
    ink = ink_of(grey)
    core = (ink > min(110, 0.42 * ink[window(local)].max())).view(np.uint8) * np.uint8(255)
    strokes = Strokes(core)
    rule = _rule_in(strokes, local) if upright else _rule_in(Strokes(np.ascontiguousarray(core.T)), (y0, x0, y1, x1))
    words = list(_words_by(rule, strokes, grey, upright)) if rule else []
    units = {cm_in(match["unit"]): match["unit"] for match, _, _ in words if match["unit"]}
    # The edge of a drawing nearby may read as a 1 or a 7, but not in the size of the unit.
    unit_px = max((height for match, _, height in words if match["unit"]), default=0)
    words = [word for word in words if 0.5 * unit_px < word[2] < 2.2 * unit_px]
    values = [(float(re.sub("[Oo]", "0", m["value"]).replace(",", ".")), at) for m, at, _ in words if m["value"]]
    span = rule and len(units) == 1 and values and _span(rule, values, float(np.median([word[2] for word in words])))
    if not (rule and span and span[2]):
        return None
    spare = max(0, 0.1 * (span[1] - span[0]) - (rule.box[3] - rule.box[1])) / 2  # so that it can be clicked
    ends = np.array([span[0], rule.box[1] - spare, span[1], rule.box[3] + spare])[
        [0, 1, 2, 3] if upright else [1, 0, 3, 2]
    ]
    x0, y0, x1, y1 = (ends / zoom + np.tile(area[:2], 2)).clip(0, np.tile(page.grey.shape[::-1], 2)).round(1).tolist()
    lettered = grown(box, 2.2 * max(word[2] for word in words) / zoom, page.grey.shape)
    return ScaleBar((x0, y0, x1, y1), f"{span[2]:g} {units.popitem()[1].lower()}"), lettered


def bars_on(page: TracedPage, free: Pixels) -> list[tuple[ScaleBar, Box]]:
    """Each with the box in which its lettering lies. `free` flags the strokes that no drawing owns."""
    boxes, length = page.strokes.boxes[1:][free[1:]], max(page.ink.shape)
    candidates = [(box, True) for box in _candidates(boxes, length)]
    candidates += [((y0, x0, y1, x1), False) for x0, y0, x1, y1 in _candidates(boxes[:, [1, 0, 3, 2]], length)]
    return [bar for box, upright in candidates[:_MOST_BARS] if (bar := _bar_at(page, box, upright))]
