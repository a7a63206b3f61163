"""Consensus on the map: each volunteer has one vote on a place, however many tiles show it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import STRtree
from shapely.geometry.base import BaseGeometry

from sherdlab_core.geometry import bounds_of, corners_of
from sherdlab_core.records import Statement
from sherdlab_core.review.consensus import Consensus
from sherdlab_core.review.marks import Ballot, Mark
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.terrain.records import FIELD, OTHER, ROUND_CLASSES, Poll
from sherdlab_core.terrain.shapes import circle_on, ellipse_in, groups_of, meeting, polygons_in, shared

_EDGE_M = 2
_SMALLEST_M = 3
_LEAST_FIELD_M2 = 200


@dataclass(frozen=True, slots=True)
class _Drawn:
    person: str
    tile: int
    kind: str
    shape: BaseGeometry
    remark: str
    is_cut: bool
    """By the edge of its tile."""


def _drawn(index: int, tile: Grid, said: Statement) -> Iterator[_Drawn]:
    inner = tile.shape.buffer(-_EDGE_M)
    for drawing in said.drawings:
        shape = tile.on_map(shapely.Polygon(drawing.outline))
        kind = next(iter(drawing.classes.values()), OTHER)
        if kind != FIELD and shape.area < _SMALLEST_M**2:  # a click, not a drag
            shape = circle_on(shape, _SMALLEST_M).envelope
        remark = "; ".join(drawing.fields.values())
        if area := polygons_in(shapely.make_valid(shape)):
            yield _Drawn(said.author, index, kind, shapely.union_all(area), remark, not inner.contains(shape))


def _once_each(marks: Sequence[_Drawn]) -> list[_Drawn]:
    """A mark that an edge cuts takes the shape that it has on the next tile, and a person's repeats are dropped."""
    whole, kept = [mark for mark in marks if not mark.is_cut], list[_Drawn]()
    for mark in sorted(marks, key=lambda mark: (mark.is_cut, -mark.shape.area)):
        if mark.is_cut:
            others = [other.shape for other in whole if other.tile != mark.tile and other.kind == mark.kind]
            shares = [shared(mark.shape, shape) for shape in others]
            if max(shares, default=0) > 0.5:
                mark = replace(mark, shape=others[int(np.argmax(shares))])
        own = (other.shape for other in kept if other.person == mark.person)
        if not any(mark.shape.intersection(shape).area > 0.3 * mark.shape.union(shape).area for shape in own):
            kept.append(mark)
    return kept


def _touching(marks: Sequence[_Drawn]) -> list[list[_Drawn]]:
    shapes = [mark.shape for mark in marks]
    return [[marks[index] for index in group] for group in groups_of(len(marks), meeting(shapes, shapes))]


def _remarks(marks: Sequence[_Drawn], shape: BaseGeometry) -> str:
    return "; ".join(sorted({mark.remark for mark in marks if mark.remark and shared(mark.shape, shape) > 0.5}))


class Crowd:
    def __init__(
        self, tiles: Sequence[tuple[Grid, Sequence[Statement]]], experts: Collection[str], least_votes: int
    ) -> None:
        """`tiles` has each person's submission, in the tile's cells. `experts` are authors."""
        self._experts, self._least_votes = experts, least_votes
        self.tiles = [tile.shape for tile, _ in tiles]
        self.people = [{said.author for said in submitted} for _, submitted in tiles]
        self._tree = STRtree(self.tiles)
        marks = [mark for n, (tile, own) in enumerate(tiles) for said in own for mark in _drawn(n, tile, said)]
        self.polls = [
            *self._objects([mark for mark in marks if mark.kind != FIELD]),
            *(poll for group in _touching([m for m in marks if m.kind == FIELD]) for poll in self._fields(group)),
        ]

    def viewers(self, shape: BaseGeometry) -> set[str]:
        """Those who have submitted a tile with its middle on it."""
        return {person for n in self._tree.query(shape.representative_point()) for person in self.people[n]}

    def _objects(self, marks: Sequence[_Drawn]) -> Iterator[Poll]:
        consensus, groups = Consensus(), [_once_each(group) for group in _touching(marks)]
        for group in groups:
            own: dict[str, list[Mark]] = {person: [] for mark in group for person in sorted(self.viewers(mark.shape))}
            for mark in group:
                corners = np.array(corners_of(mark.shape.bounds))
                own.setdefault(mark.person, []).append(Mark("rectangle", corners, {"class": mark.kind}))
            # Only an expert who has marked something here is taken to be right: anybody can overlook a mound.
            expert = min((person for person in own if own[person] and person in self._experts), default=None)
            consensus.add([Ballot(person, own[person], is_expert=person == expert) for person in sorted(own)])
        consensus.settle()
        for number, group in enumerate(groups):
            for region, markers in consensus.all_regions(number):
                kind, bounds = region.mark.answers["class"], bounds_of(tuple(region.mark.points.tolist()))
                shape = ellipse_in(bounds) if kind in ROUND_CLASSES else shapely.box(*bounds)
                is_found = region.votes >= self._least_votes or any(
                    ballot.person in self._experts for ballot in markers
                )
                yield Poll(kind, shape, region.votes, round(region.agreement, 3), is_found, _remarks(group, shape))

    def _fields(self, marks: Sequence[_Drawn]) -> Iterator[Poll]:
        """People cut a field into boxes each in their own way, so the vote is on the ground itself."""
        own = defaultdict(list)
        for mark in marks:
            own[mark.person].append(mark.shape)
        areas = {person: shapely.union_all(shapes) for person, shapes in own.items()}
        # The ground that at least one person marked, at least two, and so on.
        levels = list[BaseGeometry]()
        for area in areas.values():
            raised = [area, *(shapely.MultiPolygon(polygons_in(level.intersection(area))) for level in levels)]
            levels = [*(level.union(more) for level, more in zip(levels, raised, strict=False)), raised[-1]]
            levels = [level for level in levels if level.area > 0]
        by_experts = [area for person, area in areas.items() if person in self._experts]
        agreed = shapely.union_all([*levels[self._least_votes - 1 : self._least_votes], *by_experts])
        found = [part for part in polygons_in(agreed) if part.area >= _LEAST_FIELD_M2]
        for shape in found or polygons_in(shapely.union_all(levels[:1])):
            shares = [level.intersection(shape).area for level in levels]
            votes = max(1, sum(area >= min(_LEAST_FIELD_M2, shape.area / 2) for area in shares))
            shown = defaultdict(list)
            for tile in self._tree.query(shape, "intersects"):
                for person in self.people[tile]:
                    shown[person].append(self.tiles[tile])
            seen_m2 = sum(shapely.union_all(tiles).intersection(shape).area for tiles in shown.values())
            agreement = round(min(1, sum(shares) / seen_m2), 3)
            yield Poll(FIELD, shape.simplify(0.5), votes, agreement, bool(found), _remarks(marks, shape))
