"""The figures of a survey."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from sherdlab_core.scoring import share
from sherdlab_core.terrain.records import CONFIRMED, REJECTED, Candidate

K = TypeVar("K", int, str)
_Z_95 = 1.96


@dataclass(frozen=True, slots=True)
class Count:
    objects: int
    confirmed: int
    rejected: int
    new: int
    """Neither in the register nor rejected."""
    area_ha: float
    """Of those that are not rejected."""

    @classmethod
    def of(cls, candidates: Sequence[Candidate]) -> Self:
        statuses = Counter(candidate.status for candidate in candidates)
        kept = [candidate for candidate in candidates if candidate.status != REJECTED]
        new = sum(candidate.known_as is None for candidate in kept)
        area_ha = round(sum(candidate.shape.area for candidate in kept) / 1e4, 2)
        return cls(len(candidates), statuses[CONFIRMED], statuses[REJECTED], new, area_ha)

    @property
    def precision(self) -> float | None:
        """Among those with a firm verdict."""
        return share(self.confirmed, self.confirmed + self.rejected)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%: a handful of visits proves little."""
        checked, squared = self.confirmed + self.rejected, _Z_95**2
        half = _Z_95 * math.sqrt(self.confirmed * self.rejected / max(checked, 1) + squared / 4)
        low, high = ((self.confirmed + squared / 2 + side * half) / (checked + squared) for side in (-1, 1))
        return max(0, low), min(1, high)


def _counts(candidates: Sequence[Candidate], key: Callable[[Candidate], K]) -> dict[K, Count]:
    groups = defaultdict(list)
    for candidate in candidates:
        groups[key(candidate)].append(candidate)
    return {name: Count.of(groups[name]) for name in sorted(groups)}


@dataclass(frozen=True, slots=True)
class Summary:
    area_km2: float
    """That has heights."""
    tiles: int
    finished_tiles: int
    volunteers: int
    by_class: dict[str, Count]
    by_finder: dict[str, Count]
    by_votes: dict[int, Count]
    """Of the objects that volunteers were shown."""

    @classmethod
    def of(cls, candidates: Sequence[Candidate], area_km2: float, people: Sequence[set[str]], overlap: int) -> Self:
        """`people` are those who have submitted each tile."""
        return cls(
            area_km2,
            len(people),
            sum(len(own) >= overlap for own in people),
            len(set().union(*people)),
            _counts(candidates, lambda candidate: candidate.kind),
            _counts(candidates, lambda candidate: candidate.found_by),
            _counts([c for c in candidates if c.viewers and c.found_by != "field"], lambda candidate: candidate.votes),
        )

    def per_km2(self, count: int) -> float:
        return round(count / self.area_km2, 2)
