"""Precision, recall and average precision of found drawings against true ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sherdlab_core.arrays import Pixels

OVERLAPS = np.linspace(0.5, 0.95, 10).round(2)


def matched(overlaps: Pixels, confidences: Sequence[float], least_overlap: float) -> list[int]:
    """For each row, the column that it takes, or -1. The surest row chooses first, as in COCO."""
    partners, free = [-1] * len(overlaps), overlaps.copy()
    for row in np.argsort(-np.array(confidences), kind="stable"):
        if free.shape[1] and free[row].max() >= least_overlap:
            partners[row] = int(free[row].argmax())
            free[:, partners[row]] = 0
    return partners


def share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 3) if whole else None


@dataclass(frozen=True, slots=True)
class Accuracy:
    """A figure is `None` where there was nothing to divide by."""

    precision: float | None
    recall: float | None
    map50: float | None
    map50_95: float | None


def accuracy(hits: Pixels, confidences: Pixels, true_count: int, least_confidence: float) -> Accuracy:
    """`hits` has a row for each found drawing and a column for each of `OVERLAPS`."""
    kept = hits[confidences >= least_confidence, 0]
    hits_so_far = hits[np.argsort(-confidences, kind="stable")].cumsum(axis=0)
    precisions = hits_so_far / np.arange(1, len(hits) + 1)[:, None]
    # COCO's average: the best precision that each of 101 levels of recall allows.
    needed = np.linspace(0, 1, 101) * true_count - 1e-9
    averages = [
        np.mean([precision[count >= need].max(initial=0) for need in needed])
        for precision, count in zip(precisions.T, hits_so_far.T, strict=True)
    ]
    means = (share(value, bool(true_count)) for value in (averages[0], np.mean(averages)))
    return Accuracy(share(kept.sum(), len(kept)), share(kept.sum(), true_count), *means)


@dataclass(frozen=True, slots=True)
class Confusion:
    """Of one classifier head."""

    counts: dict[str, dict[str, int]]
    """For each true class, how often each class was given."""

    def precision(self, value: str) -> float | None:
        return share(self.counts[value][value], sum(given[value] for given in self.counts.values()))

    def recall(self, value: str) -> float | None:
        return share(self.counts[value][value], sum(self.counts[value].values()))
