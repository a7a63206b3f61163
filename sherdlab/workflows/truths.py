"""What people have said is there, from a workspace or a YOLO set, for a model to be measured against."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from converters.images import ImageFile
from converters.yolo_sets import YoloSet, drawings_on, settings_file
from sherdlab.workflows.choices import Choices
from sherdlab.workflows.studio.pulling import catch_up
from sherdlab_core.arrays import Pixels
from sherdlab_core.current import as_people_have_it
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.geometry import corners_of
from sherdlab_core.records import Drawing, Skipped, Verdict
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Truth:
    name: str
    load: Callable[[], tuple[Pixels, Sequence[Drawing]]]
    is_page: bool = True
    """Else it is one crop, with nothing to detect."""


def _pixels(file: Path) -> Pixels:
    try:
        with closing(ImageFile(file.open("rb"))) as image:
            return image.render(1).pixels
    except OSError as error:
        raise UnreadableError(str(error.strerror)) from error


def _labelled_page(file: Path) -> tuple[Pixels, Sequence[Drawing]]:
    pixels = _pixels(file)
    return pixels, drawings_on(file, pixels.shape[1], pixels.shape[0])


def _labelled_crop(file: Path, classes: dict[str, str]) -> tuple[Pixels, Sequence[Drawing]]:
    pixels = _pixels(file)
    return pixels, [Drawing(corners_of((0, 0, pixels.shape[1], pixels.shape[0])), classes)]


def _accepted(workspace: Workspace, verdict: Verdict) -> Truth:
    name = f"{verdict.page.sheet.source_name}, p.{verdict.page.sheet.number}{verdict.page.half}"
    return Truth(name, lambda: (workspace.pixels(verdict.page), verdict.statement.drawings))


def truths_in(location: Path, split: str) -> tuple[list[Truth], list[Skipped]]:
    if workspace := Workspace.existing(location):
        skipped = catch_up(workspace)
        if not (accepted := as_people_have_it(workspace, Choices.of(workspace).profile)):
            raise SherdlabError(f"No page in {location} has been accepted, so there is nothing to measure against.")
        return [_accepted(workspace, verdict) for verdict in accepted], skipped
    if not (file := settings_file(location)):
        raise SherdlabError(f"{location} is neither a workspace nor an Ultralytics data set with a data.yaml.")
    labelled = YoloSet(file, split)
    pages = [Truth(image.name, partial(_labelled_page, image)) for image in labelled.images()]
    crops = [Truth(crop.name, partial(_labelled_crop, crop, classes), False) for crop, classes in labelled.crops()]
    return pages + crops, []
