"""Training sets for terrain: pictures of local relief, with labels in COCO's format."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from pydantic import BaseModel, ValidationError
from shapely.geometry.base import BaseGeometry

from converters.tables import read_table
from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import SherdlabError
from sherdlab_core.files import decoded, encoded
from sherdlab_core.terrain.chips import Chip, in_groups
from sherdlab_core.terrain.detector import joined
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.terrain.naming import class_named
from sherdlab_core.terrain.records import CLASSES, FIELD, Sighting
from sherdlab_core.terrain.relief import compressed, expanded, resized
from sherdlab_core.terrain.shapes import ellipse_in, polygons_in

COCO = "coco.json"
_STRETCH = "grey = 128 + 28 * asinh(relief / 0.1 m)"
_GREYS = 28
# What other people's pictures are taken to show, since their stretch is lost.
_USUAL_SPREAD_M = 0.08
_LARGEST_SIDE_M = 2048


class _Image(BaseModel):
    id: int | str
    file_name: str
    group: int | str | None = None
    checked: str | None = None


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]
    segmentation: list[list[float]] | dict[str, object] | None = None


class _Category(BaseModel):
    id: int | str
    name: str


class _Set(BaseModel):
    info: dict[str, object] = {}
    images: list[_Image]
    annotations: list[_Annotation]
    hard_negatives: list[_Annotation] = []
    categories: list[_Category]


def _annotations(chip: Chip, image_id: int, sightings: Iterable[Sighting]) -> Iterable[dict[str, object]]:
    for sighting in sightings:
        shape = shapely.clip_by_rect(chip.grid.in_cells(sighting.shape), 0, 0, chip.grid.width, chip.grid.height)
        if parts := polygons_in(shape):
            x0, y0, x1, y1 = shape.bounds
            yield {
                "image_id": image_id,
                "category_id": CLASSES.index(sighting.kind) + 1,
                "bbox": [round(value, 2) for value in (x0, y0, x1 - x0, y1 - y0)],
                "area": round(shape.area, 1),
                "iscrowd": 0,
                "segmentation": [shapely.get_coordinates(p.exterior)[:-1].round(2).ravel().tolist() for p in parts],
            }


def write_chips(chips: Iterable[Chip], folder: Path) -> None:
    """Nothing in the set says where a chip lies."""
    images, labels, rejected = [], list[dict[str, object]](), list[dict[str, object]]()
    for name in ("images", "checked"):
        (folder / name).mkdir()
    for number, chip in enumerate(chips, 1):
        files = {"file_name": f"images/{chip.group}.png", "checked": f"checked/{chip.group}.png"}
        greys = np.clip(np.round(128 + _GREYS * compressed(chip.relief_m)), 1, 255) * ~np.isnan(chip.relief_m)
        (folder / files["file_name"]).write_bytes(encoded(greys.astype(np.uint8)))
        (folder / files["checked"]).write_bytes(encoded(chip.checked.astype(np.uint8) * 255))
        images.append({"id": number, "width": chip.grid.width, "height": chip.grid.height, **files})
        labels += _annotations(chip, number, chip.labels)
        rejected += _annotations(chip, number, chip.rejected)
    coco = {
        "info": {"stretch": _STRETCH, "cell_m": 1},
        "categories": [{"id": number, "name": kind} for number, kind in enumerate(CLASSES, 1)],
        "images": images,
        "annotations": [entry | {"id": number} for number, entry in enumerate(labels, 1)],
        "hard_negatives": rejected,
    }
    (folder / COCO).write_text(json.dumps(coco), encoding="utf-8")


def _first_band(folder: Path, name: str) -> Pixels:
    file = next((file for file in (folder / name, folder / "images" / name) if file.is_file()), None)
    if file is None:
        raise SherdlabError(f"The set's image {name} is neither in {folder} nor in its images/.")
    pixels = decoded(file.read_bytes() or b" ")
    if pixels.ndim < 2:
        raise SherdlabError(f"The set's image {file} cannot be read. Save it as PNG or TIFF.")
    return pixels if pixels.ndim == 2 else pixels[..., 0]


def _relief_m(band: Pixels, is_ours: bool) -> Pixels:
    if band.dtype.kind == "f":
        return np.where(np.abs(band) < 100, band, np.nan).astype(np.float32)
    greys = np.where(band == 0, np.nan, band).astype(np.float32)
    if is_ours or np.isnan(greys).all():
        return expanded((greys - 128) / _GREYS)
    greys -= np.nanmedian(greys)
    return np.asarray(greys * (_USUAL_SPREAD_M / max(1.48 * float(np.nanmedian(np.abs(greys))), 1)))


def _sighting(entry: _Annotation, kind: str, pixels: Grid) -> Sighting:
    x, y, width, height = entry.bbox
    shape: BaseGeometry = shapely.box(x, y, x + width, y + height)
    if kind != FIELD:
        shape = ellipse_in(shape.bounds)
    elif isinstance(entry.segmentation, list) and entry.segmentation:
        rings = (shapely.Polygon(np.reshape(ring, (-1, 2))) for ring in entry.segmentation)
        shape = shapely.union_all([ring.buffer(0) for ring in rings])
    return Sighting(kind, pixels.on_map(shape))


def _layout(table: Path) -> dict[str, dict[str, str]]:
    def is_header(cells: list[str]) -> bool:
        return {"file_name", "group"} <= {cell.casefold() for cell in cells}

    rows = read_table(table, is_header, "file_name and group")
    folded = ({name.casefold(): cell for name, cell in row.cells.items()} for row in rows)
    return {Path(row["file_name"]).name: row for row in folded}


def _coco_in(path: Path) -> Path:
    files = sorted(file for file in path.glob("*.json") if file.name[0] != ".") if path.is_dir() else [path]
    if len(files) != 1 or not files[0].is_file():
        raise SherdlabError(f"{path} is neither a COCO file nor a folder with just one. Name the file.")
    return files[0]


def _chips(coco: _Set, folder: Path, layout: dict[str, dict[str, str]] | None, cell_m: float) -> Iterable[Chip]:
    kinds = {category.id: kind for category in coco.categories if (kind := class_named(category.name))}
    if not kinds:
        raise ValueError(f"it has no category that is one of {', '.join(CLASSES)}; rename yours")
    entries = defaultdict[tuple[int | str, bool], list[_Annotation]](list)
    for is_label, annotations in ((True, coco.annotations), (False, coco.hard_negatives)):
        for entry in annotations:
            entries[entry.image_id, is_label] += [entry] * (entry.category_id in kinds)
    for number, image in enumerate(coco.images):
        row = {} if layout is None else layout.get(Path(image.file_name).name)
        if row is None or row.get("group") == "":
            raise ValueError(f"the table gives no group for {image.file_name}")
        band = _first_band(folder, image.file_name)
        if max(band.shape) * cell_m > _LARGEST_SIDE_M:
            raise ValueError(f"{image.file_name} is over {_LARGEST_SIDE_M} m across; cut it up")
        # Without offsets, the chips of a group are taken to lie apart.
        column, line = (float(row.get(f"{axis}_offset_px") or 0) for axis in ("col", "row"))
        column += ("col_offset_px" not in row) * number * 2 * _LARGEST_SIDE_M / cell_m
        pixels = Grid(0, 0, 0, 0, (cell_m, cell_m)).part(round(column), round(line), band.shape[1], band.shape[0])
        grid = Grid.over(pixels.bounds)
        relief_m = resized(_relief_m(band, coco.info.get("stretch") == _STRETCH), grid.width, grid.height)
        checked = np.ones(relief_m.shape, bool)
        if image.checked:
            checked = resized(_first_band(folder, image.checked), grid.width, grid.height) > 127
        labels, rejected = (
            [_sighting(entry, kinds[entry.category_id], pixels) for entry in entries[image.id, is_label]]
            for is_label in (True, False)
        )
        group = row.get("group", Path(image.file_name).stem if image.group is None else str(image.group))
        yield Chip(group, grid, relief_m, labels, rejected, checked, sorted(set(kinds.values())))


def read_chips(path: Path, groups: Path | None = None, cell_m: float = 1) -> list[Chip]:
    """`groups` is a table with `file_name` and `group`, and perhaps `row_offset_px` and `col_offset_px`."""
    file = _coco_in(path)
    if not 0.1 <= cell_m <= 3:
        raise SherdlabError(f"A pixel must be from 0.1 to 3 m across, not {cell_m}.")
    try:
        coco = _Set.model_validate_json(file.read_text(encoding="utf-8-sig"))
        chips = list(_chips(coco, file.parent, _layout(groups) if groups else None, cell_m))
    except ValidationError as error:
        fault = error.errors()[0]
        raise SherdlabError(f"{file} is not a COCO file: {'.'.join(map(str, fault['loc']))} {fault['msg']}") from error
    except ValueError as error:
        raise SherdlabError(f"Cannot use the set {file}: {error}.") from error
    # A mound that one chip's edge cuts is often labelled only on its neighbour.
    rounds = {
        name: joined(label for chip in group for label in chip.labels if label.kind != FIELD)
        for name, group in in_groups(chips).items()
    }
    return [
        replace(
            chip,
            labels=[label for label in chip.labels if label.kind == FIELD]
            + [label for label in rounds[chip.group] if chip.has_checked(label.shape)],
        )
        for chip in chips
    ]
