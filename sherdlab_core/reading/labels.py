"""Gives the item numbers of a page to its drawings, all at once."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import lap
import numpy as np
from numpy.typing import ArrayLike

from sherdlab_core.arrays import Pixels
from sherdlab_core.geometry import distance_px, gaps_px
from sherdlab_core.reading.headings import heading_in
from sherdlab_core.reading.numbers import DASH, NUMBER_WORD, plain, stem_of
from sherdlab_core.reading.text import Line
from sherdlab_core.records import Outline

_CODE = rf"(?:[A-Z][A-Za-z]{{0,4}}(?:\.|{DASH}|/)?\s?)?\d+(?:(?:[./:_]|{DASH})[A-Z]{{0,3}}\d+)*(?:\s?[a-zA-Z])?"
_LABEL = re.compile(
    rf"(?:{NUMBER_WORD}\s?)?[(\[]?(?P<number>{_CODE}|[a-zA-Z])[)\].,]?(?:\s*\(.*|\s+(?:M\.?\s?)?\d:\d+)?"
)
_NOT_A_LABEL = re.compile(r"(?:M\.?\s?)?[1-4]\s?:\s?\d+|\d+\s?m|0+")
_PLAIN_NUMBER = re.compile(r"[1-9]\d{0,3}[a-h]?")
# Where on a drawing's box an illustrator puts its number, across and down.
_HABITS = ((0.5, 1), (1, 1), (1, 0), (0, 1), (0, 0), (0.5, 0), (1, 0.5), (0, 0.5))
_FARTHEST = 9
"""In heights of a label."""


@dataclass(frozen=True)
class Label:
    line: Line
    readings: dict[str, float]

    @property
    def is_telling(self) -> bool:
        return self.readings[self.number] > 0.7 and bool(set(self.number) & set("2345689") or len(self.number) > 3)

    @property
    def number(self) -> str:
        return max(self.readings, key=self.readings.__getitem__)


def label_in(line: Line) -> Label | None:
    if _NOT_A_LABEL.fullmatch(line.text) or heading_in(line.text):
        return None
    match = _LABEL.fullmatch(line.text)
    number = re.sub(r"(?<=\d)\s", "", match["number"]) if match else ""
    readings = {text: chance for text, chance in line.numbers.items() if _PLAIN_NUMBER.fullmatch(text.lower())}
    is_code = len(number) > 2 and stem_of(number) is None and not number[0].isdigit()
    if sum(readings.values()) > 0.1 and not (is_code and number[0] not in "IO"):
        return Label(line, readings)
    is_sure = not line.numbers or max(line.numbers.values()) > 0.5
    return Label(line, {number: 1}) if number and is_sure else None


def _paired(costs: Pixels, limit: float) -> Pixels:
    """For each row its column, or -1 where none costs less than `limit`."""
    return np.asarray(lap.lapjv(costs, extend_cost=True, cost_limit=limit)[1])


def _kind(label: Label) -> str:
    return "number" if stem_of(label.number) is not None else "letter" if label.number.isalpha() else "code"


def assigned(outlines: Sequence[Outline], labels: Sequence[Label], others: ArrayLike) -> dict[int, Label]:
    """The label of each drawing that has one. `others` are the boxes of things that are not drawings."""
    if not outlines or not labels:
        return {}
    gaps = np.array([[distance_px(outline, label.line.middle) for label in labels] for outline in outlines])
    heights = np.array([label.line.height_px for label in labels], float)
    widths = np.array([label.line.box[2] - label.line.box[0] for label in labels])
    # Any stray stroke reads as a 1, a 7 or a letter, so other labels set the standard.
    is_doubtful = np.array([label.line.is_recognised and not label.is_telling for label in labels])
    nearest = np.unique((gaps + 1e6 * is_doubtful).argmin(axis=1))
    height_px = float(np.median(heights[nearest]))
    gaps = (gaps - np.minimum(widths / 2, 0.5 * gaps)) / height_px
    # A plate numbers its drawings in one size and one manner. Running numbers go before find codes.
    kinds = Counter(_kind(label) for label, gap in zip(labels, gaps.min(axis=0), strict=True) if gap < _FARTHEST)
    usual = (
        "number" if kinds["number"] >= 0.5 * min(len(outlines), kinds.total()) else max(kinds, key=kinds.__getitem__)
    )
    oddness = np.maximum(0, np.abs(np.log(heights / height_px)) - 0.2) * np.where(is_doubtful, 25, 7) + 2 * is_doubtful
    is_live = np.array([not label.line.is_recognised for label in labels])
    oddness += 4 * ~is_live * (is_live.sum() >= len(outlines) / 2)
    oddness += [(_kind(label) != usual) * (9 if _kind(label) == "letter" else 4) for label in labels]
    oddness += [2 * (1 - sum(label.readings.values())) for label in labels]
    # The number of a flint or a brooch is not free for the pot beside it.
    to_other = gaps_px([label.line.box for label in labels], others).min(axis=1, initial=np.inf) / height_px
    costs = gaps + oddness + 4 * is_doubtful * (gaps == 0) + np.clip(gaps - 2 * to_other - 1, 0, None)
    corners = np.array([(*np.min(outline, axis=0), *np.max(outline, axis=0)) for outline in outlines])
    sizes = corners[:, 2:] - corners[:, :2]
    places = (np.array([label.line.middle for label in labels])[None] - corners[:, None, :2]) / sizes[:, None]
    trials = []
    for habit in _HABITS:
        with_habit = costs + 3 * np.minimum(1.3, np.hypot(*(places.clip(0, 1) - habit).transpose(2, 0, 1)))
        columns = _paired(with_habit, _FARTHEST + 2)
        paid = np.where(columns < 0, _FARTHEST + 2, with_habit[np.arange(len(columns)), columns])
        trials.append((paid.sum(), np.median(paid), with_habit))
    _, usual_cost, costs = min(trials, key=lambda trial: trial[0])
    columns = _paired(costs, min(_FARTHEST + 2, 2 * usual_cost + 5))
    taken = columns[columns >= 0]
    # Where few drawings have a label, and those are doubtful, the plate has none.
    if is_doubtful[taken].all() or (len(taken) < len(outlines) / 2 and is_doubtful[taken].mean() >= 0.5):
        return {}
    return {row: labels[column] for row, column in enumerate(columns) if column >= 0}


def numbers_of(labels: dict[int, Label]) -> dict[int, str]:
    """Each label's likeliest reading, given that a plate counts up and uses a number once. Unsure ones are left out."""
    chosen = {row: label.number for row, label in labels.items()}
    sure = {}
    for row in sorted(labels, key=lambda row: max(labels[row].readings.values())):
        rest = [chosen[other] for other in labels if other != row]
        stems = {stem for stem in map(stem_of, rest) if stem is not None}
        weights, repeated = {}, 0.1 if labels[row].is_telling or not labels[row].line.is_recognised else 0.05
        if len(set(rest)) < 0.8 * len(rest):  # several figures, each numbered from 1
            repeated = 1
        for number, chance in labels[row].readings.items():
            stem = stem_of(number) or 0
            neighbours = len(stems & {stem - 1, stem + 1}) + (stem == 1)
            fit = (0.3 if stems & set(range(stem - 5, stem + 6)) else 0.1, 1, 3, 3)[neighbours] if len(stems) > 2 else 1
            weights[number] = chance * (repeated if plain(number) in map(plain, rest) else fit)
        chosen[row] = max(weights, key=weights.__getitem__)
        # The constant stands for all that the recogniser did not think of.
        if weights[chosen[row]] > 0.7 * (sum(weights.values()) + 0.03):
            sure[row] = chosen[row]
    return sure
