"""Fits confidence to the share of proposals that are true drawings, on generated pages that were not trained on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from rich.progress import track

from sherdlab_core.arrays import Pixels
from sherdlab_core.geometry import box_overlaps
from sherdlab_core.parallel import in_parallel
from sherdlab_core.profiles import load_profile
from sherdlab_core.scoring import matched
from sherdlab_core.vision.finder import Finder
from sherdlab_core.vision.model import Model
from sherdlab_core.vision.tracing import TracedPage
from sherdlab_core.vision.tuning import Tuning
from training.generator.chance import Chance
from training.generator.library import Library
from training.generator.plates import random_plate
from training.generator.scanner import scanned

_PAGE_PX = (1024, 1408)
_UNFITTED = np.array([0.5, 0.5, 0])


def logistic_fit(evidence: Pixels, true: Pixels) -> Pixels:
    """Newton's method, drawn gently towards equal weights so that a few pages still give a sane answer."""
    weights = _UNFITTED
    for _ in range(50):
        chances = 1 / (1 + np.exp(-evidence @ weights))
        slope = evidence.T @ (chances - true) + weights - _UNFITTED
        curvature = (evidence.T * chances * (1 - chances)) @ evidence + np.eye(len(weights))
        weights = weights - 0.5 * np.linalg.solve(curvature, slope)
    return weights


def calibrated(model: Model, library: Library, seed: int, pages: int) -> Model:
    finder = Finder(load_profile(), Tuning(confidence=0.03), model, model)

    def proposals_on(number: int) -> Iterator[tuple[float, ...]]:
        chance = Chance(f"{seed}/calibration/{number}")
        plate = random_plate(chance, library, *_PAGE_PX)
        found = finder.find(TracedPage(scanned(chance, plate.ink))).found
        overlaps = box_overlaps([entry.claim.box for entry in found], plate.boxes)
        partners = matched(overlaps, [entry.claim.score for entry in found], 0.5)
        return ((*entry.evidence, partner >= 0) for entry, partner in zip(found, partners, strict=True))

    rows = [row for page in track(in_parallel(proposals_on, range(pages)), "calibration", pages) for row in page]
    table = np.array(rows, float).reshape(-1, 4)
    weights = tuple(logistic_fit(table[:, :3], table[:, 3]).round(3).tolist())
    return replace(model, facts=model.facts.model_copy(update={"calibration": weights}))
