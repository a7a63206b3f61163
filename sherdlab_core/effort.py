"""Counts the edits that people have made to a page: the work that the model did not spare them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sherdlab_core.current import cells_of
from sherdlab_core.deriving import Edits, same_bars
from sherdlab_core.profiles import Profile
from sherdlab_core.records import Drawing, Statement

ADDED, DELETED, OUTLINE, BARS = "drawing added", "drawing deleted", "outline", "scale bar"
MOST_COUNTED = 3
_UNMOVED_PX = 0.6


@dataclass(frozen=True, slots=True)
class Effort:
    """Each edit is named by what it changed: a column, or one of the four above."""

    on_drawings: dict[str, list[str]]
    on_page: list[str]


def _has_moved(drawing: Drawing, proposed: Drawing) -> bool:
    if len(drawing.outline) != len(proposed.outline):
        return True
    return drawing.outline != proposed.outline and not np.allclose(drawing.outline, proposed.outline, atol=_UNMOVED_PX)


def _changed(given: Mapping[str, str], before: Mapping[str, str], names: Iterable[str]) -> list[str]:
    return [name for name in names if given.get(name, "") != before.get(name, "")]


def _on_drawing(drawing: Drawing, prediction: Statement, edit: Mapping[str, str], profile: Profile) -> list[str]:
    proposed = next((earlier for earlier in prediction.drawings if earlier.id == drawing.id), None)
    before = cells_of(proposed, prediction) if proposed else dict(prediction.fields)
    # With the model's fields for the page, since a change to those is counted once.
    given = cells_of(drawing, prediction)
    if proposed is None:
        before |= drawing.classes
    elif drawing.confidence is None:  # drawn anew, so that it never showed the model's fields
        given = before | given
    shape = [ADDED] if proposed is None else [OUTLINE] * _has_moved(drawing, proposed)
    return shape + _changed({**given, **edit}, before, profile.names)


def _against(prediction: Statement, said: Statement, edits: Edits, profile: Profile) -> Effort:
    on_drawings = {
        str(drawing.id): _on_drawing(drawing, prediction, edits.get(str(drawing.id), {}), profile)
        for drawing in said.drawings
    }
    deleted = [DELETED for drawing in prediction.drawings if drawing.id not in on_drawings]
    bars = [BARS] * (not same_bars(said.bars, prediction.bars))
    return Effort(on_drawings, deleted + bars + _changed(said.fields, prediction.fields, profile.page_fields))


def effort_of(said: Statement, predictions: Sequence[Statement], edits: Edits, profile: Profile) -> Effort:
    """`said` is not yet settled: what only follows from an edit is none, nor is a column of the user's own.

    Of several predictions, a person started from the one that is nearest.
    """
    starts = [said] if said.kind == "prediction" else predictions or [Statement("prediction", "")]
    efforts = (_against(prediction, said, edits, profile) for prediction in starts)
    return min(efforts, key=lambda effort: len(effort.on_page) + sum(map(len, effort.on_drawings.values())))


@dataclass(frozen=True, slots=True)
class TotalEffort:
    drawings: list[int]
    """How many needed no edit, one, and so on up to `MOST_COUNTED` or more."""
    kinds: Counter[str]

    @classmethod
    def of(cls, efforts: Sequence[Effort]) -> Self:
        edits = [made for effort in efforts for made in effort.on_drawings.values()]
        counts = Counter(min(len(made), MOST_COUNTED) for made in edits)
        kinds = Counter(kind for made in (*edits, *(effort.on_page for effort in efforts)) for kind in made)
        return cls([counts[count] for count in range(MOST_COUNTED + 1)], kinds)

    @property
    def edits_a_drawing(self) -> float:
        return self.kinds.total() / max(1, sum(self.drawings))
