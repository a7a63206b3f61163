"""Measures a model against accepted work."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Unpack

import numpy as np
from PIL import Image

from exporters import misses
from exporters.publishing import publish, staging
from sherdlab.workflows.choices import Choices, Finding, Location
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.truths import Truth, truths_in
from sherdlab_core.comparison import NO_ANSWER, Classes, Comparison, compared, confusions
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.files import encoded
from sherdlab_core.parallel import in_parallel
from sherdlab_core.records import Skipped
from sherdlab_core.scoring import Accuracy, Confusion, accuracy
from sherdlab_core.vision.finder import Finder
from sherdlab_core.vision.tracing import TracedPage
from sherdlab_core.workspace import Workspace

# Average precision counts the doubtful drawings too.
_LEAST_CONFIDENCE = 0.01


@dataclass(frozen=True, slots=True)
class Evaluation:
    model_version: str
    confidence: float
    """Precision and recall are of the drawings that are at least this sure."""
    pages: int
    drawings: int
    box: Accuracy
    mask: Accuracy
    heads: dict[str, Confusion]
    skipped: tuple[Skipped, ...]


@dataclass
class _Trial:
    comparison: Comparison | None = None
    classes: list[tuple[Classes, Classes]] = field(default_factory=list)
    tiles: list[Image.Image] = field(default_factory=list)


def _tried(finder: Finder, truth: Truth, confidence: float) -> _Trial | Skipped:
    try:
        pixels, drawings = truth.load()
    except UnreadableError as error:
        return Skipped(truth.name, str(error))
    page, trial = TracedPage(pixels), _Trial()
    if truth.is_page:
        found = [entry.drawing for entry in finder.find(page).found]
        trial.comparison = compared(found, drawings, (pixels.shape[1], pixels.shape[0]), confidence)
        for drawing in trial.comparison.missed:
            trial.tiles.append(misses.tile(pixels, drawing.outline, misses.MISSED, "missed", truth.name))
        for drawing in trial.comparison.spurious:
            fault = f"spurious, confidence {drawing.confidence}"
            trial.tiles.append(misses.tile(pixels, drawing.outline, misses.SPURIOUS, fault, truth.name))
    # The classifier is given the true outlines, so that its figures do not depend on the detector.
    for drawing in (drawing for drawing in drawings if drawing.classes):
        given = finder.classes_of(page, drawing.outline)
        trial.classes.append((drawing.classes, given))
        wrong = [
            f"{true} as {given.get(group.name, NO_ANSWER)}"
            for group in finder.profile.classes
            if (true := drawing.classes.get(group.name)) in group.values and true != given.get(group.name)
        ]
        if wrong:
            trial.tiles.append(misses.tile(pixels, drawing.outline, misses.MISCLASSED, ", ".join(wrong), truth.name))
    return trial


def _report(evaluation: Evaluation) -> str:
    heads = {
        name: {
            value: {"precision": head.precision(value), "recall": head.recall(value), "given": given}
            for value, given in head.counts.items()
        }
        for name, head in evaluation.heads.items()
    }
    return json.dumps(asdict(evaluation) | {"heads": heads}, indent=2, ensure_ascii=False) + "\n"


@with_buckets("data")
def evaluate(data: Location, out: Location, *, split: str = "val", **finding: Unpack[Finding]) -> Evaluation:
    """Measure a model on a workspace's accepted pages, or on one `split` of a YOLO set.

    Writes `evaluation.json` and `misses.png` to `out`. The workspace's own choice of model is not changed.
    """
    workspace = Workspace.existing(Path(data))
    choices = Choices.of(workspace).changed(finding)
    truths, skipped = truths_in(Path(data), split)
    confidence = choices.tuning.confidence
    finder = replace(choices, tuning=replace(choices.tuning, confidence=_LEAST_CONFIDENCE)).finder(workspace)
    pages, classes, mistakes = [], [], 0
    tiles: list[Image.Image] = []
    with progress_bar("Measuring", len(truths)) as advance:
        for trial in in_parallel(lambda truth: _tried(finder, truth, confidence), truths):
            advance()
            if isinstance(trial, Skipped):
                skipped.append(trial)
                continue
            pages += [trial.comparison] if trial.comparison else []
            classes += trial.classes
            tiles = (tiles + trial.tiles)[: misses.MOST_TILES]
            mistakes += len(trial.tiles)
    if not pages:
        raise SherdlabError(f"No page of {data} can be read." + "".join(f"\n  {entry}" for entry in skipped))
    confidences, drawings = np.concatenate([page.confidences for page in pages]), sum(page.true_count for page in pages)
    evaluation = Evaluation(
        model_version=finder.model_version,
        confidence=confidence,
        pages=len(pages),
        drawings=drawings,
        box=accuracy(np.concatenate([page.box_hits for page in pages]), confidences, drawings, confidence),
        mask=accuracy(np.concatenate([page.mask_hits for page in pages]), confidences, drawings, confidence),
        heads=confusions(finder.profile, classes),
        skipped=tuple(skipped),
    )
    with staging(Path(out)) as stage:
        (stage / "evaluation.json").write_text(_report(evaluation), encoding="utf-8")
        (stage / "misses.png").write_bytes(encoded(misses.contact_sheet(tiles, mistakes)))
        publish(stage, Path(out), ".sherdlab-evaluation.json")
    return evaluation
