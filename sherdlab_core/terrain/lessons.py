"""What a survey has learnt, as chips to train on."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from shapely.geometry.base import BaseGeometry

from sherdlab_core.arrays import Pixels
from sherdlab_core.terrain.chips import Chip
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.terrain.records import CLASSES, CONFIRMED, FIELD, REJECTED, Candidate, Poll, Sighting, Site
from sherdlab_core.terrain.shapes import circle_on, meeting, radius_of

_CORE_M, _MARGIN_M = 192, 32
_CHECKED_M = 6
_USUAL_RADIUS_M = 7
_LARGEST_RADIUS_M = 35


def _labels(candidates: Sequence[Candidate], sites: Sequence[Site]) -> tuple[list[Sighting], list[Sighting]]:
    """Positives and hard negatives. A verdict counts for more than the register."""
    kinds = {site.name: site.kind for site in sites if site.kind and _is_one_object(site)}
    labels, rejected = [], []
    for candidate in candidates:
        if candidate.status == CONFIRMED and candidate.kind in CLASSES:
            labels.append(Sighting(candidate.kind, candidate.shape))
        elif candidate.status in (CONFIRMED, REJECTED):
            # What proves to be something else is a mistake of the model's too.
            if (kind := candidate.proposal.kind if candidate.proposal else candidate.kind) in CLASSES:
                rejected.append(Sighting(kind, candidate.shape))
        elif (kind := kinds.get(candidate.known_as or "") or "") and kind != FIELD and not candidate.reports:
            # The register has the class, and the relief the better outline.
            labels.append(Sighting(kind, candidate.shape))
    taken = {c.known_as for c in candidates if c.kind != FIELD or c.reports}
    for site in sites:
        if site.kind and site.name in kinds and site.name not in taken:
            shape = site.shape if site.shape.area else circle_on(site.shape, _USUAL_RADIUS_M)
            labels.append(Sighting(site.kind, shape))
    return labels, rejected


def _is_one_object(site: Site) -> bool:
    """Not a point that stands for a field, nor an area round a whole cemetery."""
    return site.shape.area > 0 if site.kind == FIELD else radius_of(site.shape) < _LARGEST_RADIUS_M


def _by_chip(boxes: Sequence[BaseGeometry], shapes: Sequence[BaseGeometry]) -> dict[int, list[int]]:
    met = defaultdict(list)
    for box, shape in meeting(boxes, shapes):
        met[box].append(shape)
    return met


def chips_of(
    candidates: Sequence[Candidate],
    sites: Sequence[Site],
    searched: Sequence[BaseGeometry],
    polls: Sequence[Poll],
    whole: Grid,
    relief_on: Callable[[Grid], Pixels],
    name_of: Callable[[Grid], str],
) -> Iterator[Chip]:
    """`searched` are the tiles that the crowd has finished, and `polls` all that anybody has marked.

    Other ground may hold monuments that nobody knows of, so it teaches nothing.
    """
    labels, rejected = _labels(candidates, sites)
    settled, unsettled = [*labels, *rejected], list[Poll | Candidate | Site]([*polls, *candidates, *sites])
    # Each is painted over those before it: a verdict on a field says nothing of a mound in it.
    paint = [(tile, True) for tile in searched]
    for is_field in (True, False):
        for things, is_checked in ((unsettled, False), (settled, True)):
            paint += [(one.shape.buffer(_CHECKED_M), is_checked) for one in things if (one.kind == FIELD) == is_field]
    steps = whole.steps_over([sighting.shape.bounds for sighting in settled], _CORE_M)
    cores = [whole.part(column, row, _CORE_M, _CORE_M) for row, column in steps]
    boxes = [core.shape for core in cores]
    painted = _by_chip(boxes, [shape for shape, _ in paint])
    anchored = _by_chip(boxes, [one.shape if one.kind == FIELD else one.shape.centroid for one in settled])
    for index, core in enumerate(cores):
        grid = core.part(-_MARGIN_M, -_MARGIN_M, _CORE_M + 2 * _MARGIN_M, _CORE_M + 2 * _MARGIN_M)
        if not anchored[index] or np.isnan(relief_m := relief_on(grid))[grid.cells_of(core)].all():
            continue
        checked = np.zeros(relief_m.shape, bool)
        for shape, is_checked in (paint[at] for at in painted[index]):
            checked[grid.cells_of(core)][core.inside(shape)] = is_checked
        own = ([settled[at] for at in anchored[index] if (at < len(labels)) == is_label] for is_label in (True, False))
        yield Chip(name_of(core), grid, relief_m, next(own), next(own), checked)
