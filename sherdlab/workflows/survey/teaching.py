"""Training sets from a survey, and training and scoring on any."""

import hashlib
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from converters.chip_sets import read_chips, write_chips
from sherdlab.workflows.choices import Location
from sherdlab.workflows.learning import checked_steps, one_at_a_time
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.survey.outputs import Written, write_folder
from sherdlab.workflows.survey.state import Survey, model_of, opened_survey, survey_choices
from sherdlab_core import versions
from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import SherdlabError
from sherdlab_core.extras import require_extra
from sherdlab_core.terrain.chips import Chip, Score, in_groups, scored
from sherdlab_core.terrain.detector import TerrainDetector
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.terrain.lessons import chips_of
from sherdlab_core.terrain.relief import local_relief
from sherdlab_core.versions import Training
from sherdlab_core.vision.model import Model

USUAL_STEPS = 400
_ONE_VALIDATES_IN = 4
Scores = dict[str, Score]


@dataclass(frozen=True, slots=True)
class Trial:
    """A training on a set."""

    before: Scores
    """Of the model that it started from, by class."""
    folds: list[Scores]
    """Each on the groups that its training did not see."""
    out: Path | None
    """The model that was trained on all of the set."""

    @property
    def after(self) -> Scores:
        totals: Scores = defaultdict(Score)
        for kind, score in (pair for fold in self.folds for pair in fold.items()):
            totals[kind] += score
        return dict(totals)


def _chips(survey: Survey) -> Iterator[Chip]:
    radius_m, crowd = survey.detector.radius_m, survey.crowd

    def relief_on(grid: Grid) -> Pixels:
        margin = round(radius_m)
        wider = grid.part(-margin, -margin, grid.width + 2 * margin, grid.height + 2 * margin)
        return local_relief(survey.dtm.heights(wider), radius_m)[wider.cells_of(grid)]

    overlap = survey.workspace.team.overlap
    searched = [tile for tile, people in zip(crowd.tiles, crowd.people, strict=True) if len(people) >= overlap]
    return chips_of(survey.candidates, survey.sites, searched, crowd.polls, survey.origin, relief_on, survey.name_of)


def _require_lessons(count: int, least: int) -> None:
    if count < least:
        raise SherdlabError(
            f"This needs labels in at least {least} of the survey's squares of 192 m, and it has them in {count}. "
            "Import a form with verdicts, or give a register to sherdlab survey consensus --known."
        )


@with_buckets()
def training_set(workspace: Location, out: Location) -> Written:
    """Write the confirmed, known and rejected objects with their relief, as a COCO set with no coordinates."""
    with opened_survey(workspace) as survey:
        counts = Counter[str]()

        def counted(chip: Chip) -> Chip:
            counts.update([*(label.kind for label in chip.labels), *["hard_negative"] * len(chip.rejected)])
            return chip

        def write(stage: Path) -> None:
            write_chips(map(counted, _chips(survey)), stage)
            _require_lessons(counts.total(), 1)

        kept = write_folder(Path(out), "training-set", write)
        return Written(Path(out), survey.area_km2, dict(sorted(counts.items())), survey.skipped, kept)


def _retrained(start: Model, chips: Sequence[Chip], steps: int, folder: Path) -> Model:
    if not any(chip.labels or chip.rejected for chip in chips):
        raise SherdlabError("The chips to train on hold no label. Give more, or fewer folds.")
    from training.terrain.recipe import retrained

    return retrained(start, chips, steps, folder)


def _mistakes(detector: TerrainDetector, chips: Sequence[Chip]) -> int:
    return sum(score.missed + score.spurious for score in scored(detector, chips).values())


def train(workspace: Location, *, steps: int = USUAL_STEPS) -> Training:
    """Fine-tune the survey's model on its own training set. The result is used only if it is `promoted`."""
    began, steps = time.monotonic(), checked_steps(steps)
    require_extra("train", "Training")
    with opened_survey(workspace) as survey, one_at_a_time(survey.workspace):
        opened, chips, current = survey.workspace, list(_chips(survey)), survey.detector
        _require_lessons(len(chips), 2)
        # A chip keeps its side for good, so that no model is tried on what its parent was taught.
        validates: dict[str, bool] = opened.setting("validates") or {}
        for name in sorted({chip.group for chip in chips} - validates.keys()):
            validates[name] = _ONE_VALIDATES_IN * sum(validates.values()) <= len(validates)
        opened.remember("validates", validates)
        taught, validation = ([chip for chip in chips if validates[chip.group] == side] for side in (False, True))
        scratch = versions.models_folder(opened) / "unfinished"
        shutil.rmtree(scratch, ignore_errors=True)
        model = _retrained(current.model, taught, steps, scratch)
        result = Training(
            version=model.facts.version,
            parent=current.model.facts.version,
            lineage=survey.choices.lineage,
            made_at=datetime.now(UTC).isoformat(timespec="seconds"),
            trained_pages=len(taught),
            validation_pages=len(validation),
            validation_drawings=sum(len(chip.labels) + len(chip.rejected) for chip in validation),
            corrections=_mistakes(TerrainDetector(model, current.confidence), validation),
            parent_corrections=_mistakes(current, validation),
            accepted_pages=len(chips),
            seconds=round(time.monotonic() - began),
        )
        if result.promoted and not (home := scratch.with_name(result.version)).exists():
            scratch.rename(home)
        versions.record_training(opened, result)
        shutil.rmtree(scratch, ignore_errors=True)
    return result


def _detector(model: Location | None, confidence: float | None) -> TerrainDetector:
    choices = survey_choices(None, {"model": model, "confidence": confidence})
    return TerrainDetector(model_of(choices, None), choices.tuning.confidence)


@with_buckets("data", "groups")
def evaluate(
    data: Location,
    *,
    groups: Location | None = None,
    cell_m: float = 1,
    model: Location | None = None,
    confidence: float | None = None,
) -> Scores:
    """Score a model on a COCO set of relief chips."""
    return scored(_detector(model, confidence), read_chips(Path(data), Path(groups) if groups else None, cell_m))


def _folds(chips: Sequence[Chip], count: int) -> list[list[Chip]]:
    """Whole groups, the largest first, each to the fold that has fewest chips."""
    groups, folds = in_groups(chips), [list[Chip]() for _ in range(count)]
    if not 2 <= count <= len(groups):
        raise SherdlabError(f"The folds must be from 2 to the set's {len(groups)} groups, not {count}.")
    for name in sorted(groups, key=lambda name: (-len(groups[name]), hashlib.sha256(name.encode()).digest())):
        min(folds, key=len).extend(groups[name])
    return folds


@with_buckets("data", "groups")
def train_on_set(
    data: Location,
    out: Location | None = None,
    *,
    folds: int | None = None,
    groups: Location | None = None,
    cell_m: float = 1,
    model: Location | None = None,
    confidence: float | None = None,
    steps: int = USUAL_STEPS,
) -> Trial:
    """Fine-tune on a COCO set of relief chips: into the model folder `out`, or in `folds` to measure it, or both."""
    require_extra("train", "Training")
    if out is None and folds is None:
        raise SherdlabError("Give --out for the model's folder, or --folds to cross-validate, or both.")
    start, steps = _detector(model, confidence), checked_steps(steps)
    chips, scores = read_chips(Path(data), Path(groups) if groups else None, cell_m), []
    for unseen in [] if folds is None else _folds(chips, folds):
        with tempfile.TemporaryDirectory() as scratch:
            trained = _retrained(start.model, [chip for chip in chips if chip not in unseen], steps, Path(scratch))
            scores.append(scored(TerrainDetector(trained, start.confidence), unseen))
    before = scored(start, chips)
    if out is not None:
        write_folder(Path(out), "model", lambda stage: _retrained(start.model, chips, steps, stage))
    return Trial(before, scores, None if out is None else Path(out))
