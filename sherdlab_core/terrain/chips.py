"""Labelled pieces of relief, to train and to score a model on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from sherdlab_core.arrays import Pixels
from sherdlab_core.parallel import in_parallel
from sherdlab_core.scoring import share
from sherdlab_core.terrain.detector import TerrainDetector, joined
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.terrain.records import CLASSES, FIELD, Sighting
from sherdlab_core.terrain.shapes import one_to_one, same_areas, same_places


@dataclass(frozen=True, slots=True, eq=False)
class Chip:
    group: str
    """Chips of one group may overlap, so they are never parted. Their grids share one map."""
    grid: Grid
    relief_m: Pixels
    labels: Sequence[Sighting]
    rejected: Sequence[Sighting]
    checked: Pixels
    """True where what has no label is known to be no monument."""
    kinds: Sequence[str] = CLASSES
    """The classes that were looked for."""

    def has_checked(self, shape: BaseGeometry) -> bool:
        point = self.grid.in_cells(shape.representative_point()).centroid
        on_chip = 0 <= point.x < self.grid.width and 0 <= point.y < self.grid.height
        return on_chip and bool(self.checked[int(point.y), int(point.x)])


@dataclass(frozen=True, slots=True)
class Score:
    found: int = 0
    spurious: int = 0
    missed: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(self.found + other.found, self.spurious + other.spurious, self.missed + other.missed)

    @property
    def precision(self) -> float | None:
        return share(self.found, self.found + self.spurious)

    @property
    def recall(self) -> float | None:
        return share(self.found, self.found + self.missed)

    @property
    def f1(self) -> float | None:
        return share(2 * self.found, 2 * self.found + self.spurious + self.missed)


def compared(found: Sequence[BaseGeometry], true: Sequence[BaseGeometry], kind: str) -> Score:
    if kind == FIELD:
        pairs = same_areas(found, true)
        hits = len({second for _, second in pairs})
        return Score(hits, len(found) - len({first for first, _ in pairs}), len(true) - hits)
    hits = len(one_to_one(same_places(found, true)))
    return Score(hits, len(found) - hits, len(true) - hits)


def in_groups(chips: Iterable[Chip]) -> dict[str, list[Chip]]:
    groups = defaultdict(list)
    for chip in chips:
        groups[chip.group].append(chip)
    return dict(groups)


def _scores(detector: TerrainDetector, group: Sequence[Chip]) -> Iterator[tuple[str, Score]]:
    found = joined(sighting for chip in group for sighting in detector.sight(chip.relief_m, chip.grid))
    true = joined(label for chip in group for label in chip.labels)
    for kind in group[0].kinds:
        shapes = [sighting.shape for sighting in found if sighting.kind == kind]
        if kind == FIELD:
            judged = [s for s in shapes if any(np.any(chip.checked & chip.grid.inside(s)) for chip in group)]
            labelled = shapely.union_all([label.shape for chip in group for label in chip.labels if label.kind == kind])
            yield kind, compared(judged, list(shapely.get_parts(labelled)), kind)
        else:
            judged = [shape for shape in shapes if any(chip.has_checked(shape) for chip in group)]
            yield kind, compared(judged, [label.shape for label in true if label.kind == kind], kind)


def scored(detector: TerrainDetector, chips: Iterable[Chip]) -> dict[str, Score]:
    """By class. An object counts once, however many chips of its group show it."""
    totals: dict[str, Score] = defaultdict(Score)
    for scores in in_parallel(lambda group: list(_scores(detector, group)), in_groups(chips).values()):
        for kind, score in scores:
            totals[kind] += score
    return dict(totals)
