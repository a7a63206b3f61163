"""Decides which bar or ratio holds for each drawing. A wrong scale is worse than none."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sherdlab_core.geometry import bounds_of, gaps_px
from sherdlab_core.reading.lengths import length_cm, px_per_cm_of
from sherdlab_core.records import Doubt, Outline, ScaleBar

_LONGEST_BAR_CM = 60
_VESSEL_CM = (0.7, 220)


@dataclass(frozen=True, slots=True)
class Scale:
    px_per_cm: float | None = None
    doubt: Doubt | None = None
    is_own: bool = False
    """Meant for this drawing alone, and so stronger than one for the whole plate."""


_SEVERAL_BARS = Scale(doubt=Doubt("scale", "the page has several scale bars, and it is unclear which is its own"))


def _agree(values: Collection[float], tolerance: float = 0.03) -> bool:
    return math.isclose(min(values), max(values), rel_tol=tolerance)


def fits_a_vessel(outline: Outline, px_per_cm: float) -> bool:
    return _VESSEL_CM[0] < float(np.ptp(outline, axis=0).max()) / px_per_cm < _VESSEL_CM[1]


def from_bars(outlines: Sequence[Outline], bars: Sequence[ScaleBar], others: ArrayLike = ()) -> list[Scale]:
    """`others` are the boxes of plans and other finds, which may have bars of their own."""
    bars = [bar for bar in bars if px_per_cm_of(bar) and (length_cm(bar.length) or 0) <= _LONGEST_BAR_CM]
    if not bars or not outlines:
        return [Scale()] * len(outlines)
    boxes, places = np.array([bounds_of(outline) for outline in outlines]), np.array([bar.box for bar in bars])
    values, gaps = np.array([px_per_cm_of(bar) for bar in bars], float), gaps_px(places, boxes)
    to_others = gaps_px(places, others)
    # A bar's own stroke is among the others if it is thick.
    of_others = 2 * np.where(to_others > 0, to_others, np.inf).min(axis=1, initial=np.inf) < gaps.min(axis=1)
    kept = ~of_others if not of_others.all() else np.array([(length_cm(bar.length) or 0) <= 25 for bar in bars])
    if not kept.any():
        return [Scale()] * len(outlines)
    values, gaps, places = values[kept], gaps[kept], places[kept]
    if _agree(values.tolist()):
        return [Scale(float(values[np.argmax(np.ptp(places.reshape(-1, 2, 2), axis=1).max(axis=1))]))] * len(outlines)
    # A bar that is tucked under or beside one drawing is that drawing's.
    below = places[:, None, 1] > (boxes[None, :, 1] + boxes[None, :, 3]) / 2
    gaps = np.where(below, gaps, 2 * gaps + 1)
    ranked, nearest = np.sort(np.pad(gaps, ((0, 0), (0, 1)), constant_values=np.inf), axis=1), gaps.argmin(axis=1)
    is_tucked = (ranked[:, 0] < 0.5 * (boxes[nearest, 2:] - boxes[nearest, :2]).max(axis=1)) & (
        ranked[:, 1] > 1.6 * ranked[:, 0]
    )
    is_shared = ~is_tucked
    if len(values) < len(outlines):
        is_shared[places[:, 1].argmax()] = True  # the lowest bar is the plate's, wherever it stands
    scales = []
    for index in range(len(outlines)):
        own = np.flatnonzero(is_tucked & (nearest == index))
        # Else the first shared bar further down, if no other is much nearer.
        ahead = (
            np.flatnonzero(is_shared & below[:, index])
            if (is_shared & below[:, index]).any()
            else np.flatnonzero(is_shared)
        )
        if len(own):
            scales.append(Scale(float(values[own[gaps[own, index].argmin()]]), is_own=True))
        elif len(ahead):
            best = ahead[gaps[ahead, index].argmin()]
            rivals = ahead[gaps[ahead, index] < 1.25 * gaps[best, index]]
            scales.append(Scale(float(values[best])) if _agree([values[best], *values[rivals]]) else _SEVERAL_BARS)
        else:
            scales.append(_SEVERAL_BARS)
    return scales


def reconciled(bar: Scale, own: float | None, general: Collection[float], paper_px_per_cm: float | None) -> Scale:
    """`own` is the reduction that is printed for this drawing, and `general` are those for its plate."""
    if own is not None and not bar.is_own:
        if paper_px_per_cm and not (bar.px_per_cm and len(general) == 1):
            return Scale(paper_px_per_cm / own)
        # The plate's bar and its ratio together give the paper's size, whatever the file says.
        return Scale(bar.px_per_cm * min(general) / own) if bar.px_per_cm and len(general) == 1 else Scale()
    reductions = {own} if own is not None else set() if bar.is_own else set(general)
    if not reductions or not paper_px_per_cm:
        return bar
    printed = [paper_px_per_cm / reduction for reduction in sorted(reductions)]
    if bar.px_per_cm is None:
        unclear = Doubt("scale", "several ratios are printed, and it is unclear which is its own")
        return Scale(printed[0]) if len(printed) == 1 and not bar.doubt else Scale(doubt=bar.doubt or unclear)
    if any(_agree([bar.px_per_cm, value], 0.06) for value in printed):
        return bar
    drawn = paper_px_per_cm / bar.px_per_cm
    return Scale(doubt=Doubt("scale", f"the bar measures 1:{drawn:.2g}, but 1:{min(reductions):.2g} is printed"))
