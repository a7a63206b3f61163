"""All the splits of an Ultralytics data set."""

from contextlib import suppress
from pathlib import Path

from converters.earlier_work.marks import Mark, Marked, Work
from converters.yolo_sets import NoImagesError, YoloSet, labels_on, settings_file
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.records import Skipped


def read_yolo(location: Path) -> Work:
    if not (file := settings_file(location)) or file.suffix.lower() not in (".yaml", ".yml"):
        return []
    images = []
    for split in ("train", "val", "test"):
        with suppress(NoImagesError):
            images += YoloSet(file, split).images()
    if not images:
        raise SherdlabError(f"{file} leads to no image under `train`, `val` or `test`.")
    names, work = YoloSet(file, "train").class_names(), Work()
    for image in dict.fromkeys(images):
        try:
            labels = labels_on(image)
        except UnreadableError as error:
            work.append(Skipped(str(image), str(error)))
        else:
            # A lost label file must not pass for a page without drawings.
            marks = None if labels is None else [Mark(points, names.get(kind, kind)) for kind, points in labels]
            work.append(Marked(image, marks))
    return work
