"""Reads an Ultralytics data set, and the classifier's crops beside it if it is one of ours."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from converters.images import SUFFIXES
from sherdlab_core.arrays import Points
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.geometry import outline_from
from sherdlab_core.records import Drawing

CLASSIFIER = "classifier"


class NoImagesError(SherdlabError):
    pass


def settings_file(location: Path) -> Path | None:
    """`location` is a set's YAML file, the folder that holds it, or an export folder."""
    candidates = (location, location / "data.yaml", location / "dataset.yaml", location / "yolo" / "data.yaml")
    return next((file for file in candidates if file.is_file()), None)


def _images_in(place: Path) -> Iterator[Path]:
    if place.is_dir():
        yield from sorted(file for file in place.rglob("[!.]*") if file.suffix.lower() in SUFFIXES)
    elif place.is_file():  # a list of images
        lines = place.read_text(encoding="utf-8-sig").splitlines()
        yield from (place.parent / line.strip() for line in lines if line.strip())


@dataclass(frozen=True)
class YoloSet:
    file: Path
    split: str

    def images(self) -> list[Path]:
        try:
            settings = yaml.safe_load(self.file.read_bytes())
            places = settings.get(self.split)
            # A set that has been moved still names its old home in `path`.
            roots = (self.file.parent / (settings.get("path") or ""), self.file.parent)
            for root in roots:
                listed = places if isinstance(places, list) else [places] if places else []
                # Roboflow writes a ../ that leads nowhere, and Ultralytics allows it.
                folders = [root / (place if (root / place).exists() else place.removeprefix("../")) for place in listed]
                if images := [image for folder in folders for image in _images_in(folder)]:
                    return images
        except (yaml.YAMLError, AttributeError, TypeError, UnicodeError) as error:
            raise SherdlabError(f"{self.file} is not the YAML file of an Ultralytics data set: {error}") from error
        raise NoImagesError(f"{self.file} leads to no image under `{self.split}`. Choose another with --split.")

    def class_names(self) -> dict[str, str]:
        """By number. Ask for the images first, which checks the file."""
        names = yaml.safe_load(self.file.read_bytes()).get("names") or {}
        return {str(kind): str(name) for kind, name in (names.items() if isinstance(names, dict) else enumerate(names))}

    def crops(self) -> list[tuple[Path, dict[str, str]]]:
        """Each crop as it was found, with its classes."""
        table = self.file.parent / CLASSIFIER / "labels.csv"
        if not table.exists():
            return []
        with table.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        if rows and not {"file", "split"} <= rows[0].keys():
            raise SherdlabError(f"{table} must have the columns file and split, parted by commas, as it was exported.")
        return [(table.parent / row["file"], row) for row in rows if row["split"] == self.split]


def labels_on(image: Path) -> list[tuple[str, Points]] | None:
    """The class number and the points, from 0 to 1, of each line in the image's label file. `None` if it has none."""
    before, found, after = image.absolute().as_posix().rpartition("/images/")
    file = Path(f"{before}/labels/{after}" if found else after).with_suffix(".txt")
    if not file.exists():
        return None
    labels: list[tuple[str, Points]] = []
    for number, line in enumerate(file.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        if not line.split():
            continue
        try:
            kind, points = int(float(line.split()[0])), np.array(line.split()[1:], float).reshape(-1, 2)
            if len(points) < 2 or not (np.abs(points - 0.5) < 0.6).all():
                raise ValueError
        except (ValueError, OverflowError) as error:
            raise UnreadableError(f"line {number} of {file.name} is not a class and points from 0 to 1") from error
        if len(points) == 2:  # a box, as its centre and size
            points = points[0] + points[1] * [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
        labels.append((str(kind), points))
    return labels


def drawings_on(image: Path, width_px: int, height_px: int) -> list[Drawing]:
    """An image without a label file is a page without drawings."""
    return [Drawing(outline_from(points * (width_px, height_px))) for _, points in labels_on(image) or ()]
