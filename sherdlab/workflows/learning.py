"""Retrains a workspace's model on its accepted pages, and puts it in use only if it does better."""

import hashlib
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from sherdlab.workflows.choices import Choices, Location
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.studio.pulling import catch_up
from sherdlab_core import versions
from sherdlab_core.corrections import corrections
from sherdlab_core.current import as_people_have_it
from sherdlab_core.errors import SherdlabError
from sherdlab_core.extras import require_extra
from sherdlab_core.parallel import in_parallel
from sherdlab_core.records import Verdict
from sherdlab_core.versions import Training
from sherdlab_core.vision.finder import Finder
from sherdlab_core.vision.model import Model
from sherdlab_core.vision.tracing import TracedPage
from sherdlab_core.workspace import Workspace

USUAL_STEPS = 300
_ONE_VALIDATES_IN = 4
# These keep a retraining's time and memory level, however large the workspace.
_MOST_TRAINED_PAGES, _MOST_VALIDATION_PAGES = 400, 100


@contextmanager
def one_at_a_time(workspace: Workspace) -> Iterator[None]:
    folder = versions.models_folder(workspace)
    folder.mkdir(exist_ok=True)
    try:
        lock = FileLock(folder / "training.lock").acquire(timeout=0)
    except Timeout as error:
        raise SherdlabError("A training is under way in this workspace. Try again when it has ended.") from error
    with lock:
        yield


def _shuffled(verdicts: Sequence[Verdict], seed: int = 0) -> list[Verdict]:
    return sorted(verdicts, key=lambda verdict: hashlib.sha256(f"{seed}/{verdict.page.id}".encode()).digest())


def split(workspace: Workspace, accepted: Sequence[Verdict]) -> tuple[list[Verdict], list[Verdict]]:
    """The pages to train on, and those that validate. A page keeps its side for good."""
    validates: dict[str, bool] = workspace.setting("validates") or {}
    # Apart, so that both sides get their share of the pages with drawings.
    for has_drawings in (True, False):
        pages = [v.page.id for v in _shuffled(accepted) if bool(v.statement.drawings) == has_drawings]
        sides = [validates[page] for page in pages if page in validates]
        for page in (page for page in pages if page not in validates):
            is_due = _ONE_VALIDATES_IN * sum(sides) <= len(sides)
            validates[page] = is_due and sum(validates.values()) < _MOST_VALIDATION_PAGES
            sides.append(validates[page])
    workspace.remember("validates", validates)
    return [v for v in accepted if not validates[v.page.id]], [v for v in accepted if validates[v.page.id]]


def corrections_needed(workspace: Workspace, finders: Sequence[Finder], verdicts: Sequence[Verdict]) -> list[int]:
    """By each of `finders`, on all the pages together."""

    def tried(verdict: Verdict) -> list[int]:
        page = TracedPage(workspace.pixels(verdict.page))
        found = ([entry.drawing for entry in finder.find(page).found] for finder in finders)
        return [corrections(page, drawings, verdict.statement.drawings) for drawings in found]

    with progress_bar("Trying the models", None):
        return [sum(counts) for counts in zip(*in_parallel(tried, verdicts), strict=True)]


def checked_steps(steps: int) -> int:
    if not 1 <= steps <= 100_000:
        raise SherdlabError(f"The steps must be from 1 to 100,000, not {steps}.")
    return steps


def train(workspace: Location, *, steps: int = USUAL_STEPS) -> Training:
    """Fine-tune detector and classifier on the accepted pages. The result is used only if it is `promoted`."""
    opened, began, steps = Workspace(Path(workspace)), time.monotonic(), checked_steps(steps)
    require_extra("train", "Training")
    with one_at_a_time(opened):
        # A webhook may have been lost.
        catch_up(opened)
        choices = Choices.of(opened)
        accepted = as_people_have_it(opened, choices.profile)
        if (drawn := sum(bool(verdict.statement.drawings) for verdict in accepted)) < 2:
            raise SherdlabError(f"Training needs two accepted pages with drawings, and {workspace} has {drawn}.")
        from training.retraining import retrained

        taught, validation = split(opened, accepted)
        if not validation:
            raise SherdlabError("None of the validation pages is accepted any longer. Have an expert settle them.")
        seed = 1 + len(versions.trainings(opened))
        taught = sorted(_shuffled(taught, seed), key=lambda v: not v.statement.drawings)[:_MOST_TRAINED_PAGES]
        current, scratch = choices.finder(opened), versions.models_folder(opened) / "unfinished"
        # A run that was killed has left its checkpoints, which are of other pages.
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        start = versions.in_use(opened, choices.lineage) or Model.named(choices.profile.model)
        pages = ((opened.pixels(verdict.page), verdict.statement.drawings) for verdict in taught)
        model = retrained(start, choices.profile, pages, steps, seed, scratch / "model")
        candidate = Finder(choices.profile, choices.tuning, model, model)
        before, after = corrections_needed(opened, [current, candidate], validation)
        result = Training(
            version=model.facts.version,
            parent=current.model_version,
            lineage=choices.lineage,
            made_at=datetime.now(UTC).isoformat(timespec="seconds"),
            trained_pages=len(taught),
            validation_pages=len(validation),
            validation_drawings=sum(len(verdict.statement.drawings) for verdict in validation),
            corrections=after,
            parent_corrections=before,
            accepted_pages=len(accepted),
            seconds=round(time.monotonic() - began),
        )
        if result.promoted and not (home := scratch.with_name(result.version)).exists():
            model.folder.rename(home)
        versions.record_training(opened, result)
        shutil.rmtree(scratch)
    return result


def use_model(workspace: Location, version: str | None = None) -> str:
    """Put an earlier or later version in use; with none, go back one. Returns the version that is then in use."""
    opened = Workspace(Path(workspace))
    choices = Choices.of(opened)
    with one_at_a_time(opened):
        ours = [entry for entry in versions.trainings(opened) if entry.lineage == choices.lineage and entry.promoted]
        parents = {entry.version: entry.parent for entry in ours}
        current, first = choices.model_version(opened), choices.model_version(None)
        if version is None and current not in parents:
            raise SherdlabError(f"{current} is the first model of this workspace, so there is none to go back to.")
        if version not in (None, first, *parents):
            raise SherdlabError(f"There is no version {version}. Choose from {', '.join([first, *parents])}.")
        wanted = version or parents[current]
        versions.put_in_use(opened, choices.lineage, wanted if wanted in parents else None)
    return choices.model_version(opened)
