"""What PyPotteryLens leaves: page images, a mask for each, and tables of the drawings that it cut out."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from converters.earlier_work.marks import Mark, Marked, Work
from converters.images import SUFFIXES
from converters.tables import read_table
from sherdlab_core.arrays import Pixels
from sherdlab_core.current import folded
from sherdlab_core.errors import SherdlabError
from sherdlab_core.geometry import box_overlaps
from sherdlab_core.records import Skipped

_MASK = "_mask_layer"
# Of the page. Anything smaller is a slip of the brush.
_SMALLEST_AREA = 0.0002
Cards = dict[str, dict[str, str]]
"""Cells, by the name of the cut-out."""


def _nearest(files: list[Path], to: Path) -> Path:
    """Several projects may have files of one name. Of a page and its thumbnail, the page is the larger."""
    return max(files, key=lambda file: (len(os.path.commonpath([file, to])), file.stat().st_size))


def _cards(table: Path, key: str) -> Cards:
    def name_of(column: str) -> str:
        return folded(column) if folded(column) in (key, "file", "bbox", "type") else column

    rows = read_table(table, lambda cells: key in map(folded, cells), f"the column {key}")
    named = ({name_of(column): cell for column, cell in row.cells.items()} for row in rows)
    return {cells.pop(key, "").removesuffix(".png"): cells for cells in named}


class _Tables:
    def __init__(self, folder: Path, name: str, key: str, work: Work) -> None:
        """One that cannot be read is added to `work` as skipped."""
        self._of_page: dict[str, dict[Path, Cards]] = defaultdict(dict)
        for table in folder.rglob(name):
            try:
                for card, cells in _cards(table, key).items():
                    self._of_page[card.rpartition(_MASK)[0]].setdefault(table, {})[card] = cells
            except SherdlabError as error:
                work.append(Skipped(name, str(error)))

    def about(self, stem: str, mask: Path) -> Cards:
        tables = self._of_page.get(stem)
        return tables[_nearest(list(tables), mask)] if tables else {}


def _painted(file: Path) -> Pixels:
    with Image.open(file) as image:
        alpha = np.asarray(image.convert("RGBA"))[..., 3]
        # A layer is told by where it covers, whatever its colour. A plain mask is light on black.
        strength = alpha if alpha.min() < alpha.max() else np.asarray(image.convert("L")) * (alpha > 0)
    return np.asarray(strength > strength.max() / 2)


def _pieces(painted: Pixels) -> Iterator[tuple[int | None, Mark]]:
    """Each with its number in PyPotteryLens, which counts from the top and passes over those at the edge."""
    closed = cv2.morphologyEx(painted.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    rings, kin = cv2.findContours(closed, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    size, number = np.array(painted.shape[::-1]), 0
    outer = [ring[:, 0] for index, ring in enumerate(rings) if kin[0, index, 3] < 0]
    for ring in sorted(outer, key=lambda ring: min(map(tuple, ring[:, ::-1].tolist()))):
        is_inside = bool(ring.min() > 0 and (ring < size - 1).all())
        if cv2.contourArea(ring) >= _SMALLEST_AREA * painted.size:
            yield number if is_inside else None, Mark((ring + 0.5) / size)
        number += is_inside


def _marks(mask: Path, page: Path, infos: Cards, boxes: Cards, classes: Cards, work: Work) -> list[Mark]:
    pieces = list(_pieces(_painted(mask)))
    marks = [mark for _, mark in pieces]
    with Image.open(page) as image:
        frames = [np.r_[mark.points.min(axis=0), mark.points.max(axis=0)] * (image.size * 2) for mark in marks]
    taken = set()
    for card in dict.fromkeys([*infos, *classes]):
        box = re.findall(r"(?<![\w.])\d+\.?\d*", boxes.get(card, {}).get("bbox", ""))
        if len(box) == 4:  # surer than the number, which changes when a mask is edited
            fits = box_overlaps([list(map(float, box))], frames)[0].tolist()
        else:
            fits = [float(card.endswith(f"{_MASK}_{number}")) for number, _ in pieces]
        if max(fits, default=0) < 0.5 or (index := fits.index(max(fits))) in taken:
            work.append(Skipped(f"the row of {card}", f"no drawing of its own in {mask.name} lies there"))
            continue
        taken.add(index)
        cells = {name: cell for name, cell in infos.get(card, {}).items() if name != "file" and cell}
        # Its flips by hand are not recorded, and its sides are named after the flip. So only the type is taken.
        marks[index] = replace(marks[index], words=(classes.get(card, {}).get("type", ""),), cells=cells)
    return marks


def read_lens(folder: Path) -> Work:
    """`folder` is a project, or holds `outputs` and `pdf2img_outputs`, or is that `outputs`."""
    if not (masks := sorted(folder.rglob(f"[!.]*{_MASK}.png"))):
        return []
    images = defaultdict(list)
    for file in sorted({*folder.rglob("[!.]*"), *(folder.parent / "pdf2img_outputs").rglob("[!.]*")}):
        if file.suffix.lower() in SUFFIXES and _MASK not in file.name:
            images[file.stem].append(file)
    work: Work = []
    tables = [
        _Tables(folder, "mask_info.csv", "mask_file", work),
        _Tables(folder, "mask_info_annots.csv", "mask_file", work),
        _Tables(folder, "classifications.csv", "filename", work),
    ]
    pages = set()
    for mask in masks:
        if (stem := mask.stem.removesuffix(_MASK)) not in images:
            work.append(Skipped(str(mask), f"there is no page image {stem}; give the folder that holds the pages too"))
            continue
        pages.add(page := _nearest(images[stem], mask))
        infos, boxes, classes = (table.about(stem, mask) for table in tables)
        try:
            work.append(Marked(page, _marks(mask, page, infos, boxes, classes, work)))
        except (OSError, ValueError, SyntaxError) as error:
            work.append(Skipped(str(mask), f"it or its page is damaged ({error})"))
    # With no mask, a page may have no drawing, or may never have been looked at.
    shelves = {page.parent for page in pages}
    return work + [
        Marked(f, None) for files in images.values() for f in files if f.parent in shelves and f not in pages
    ]
