"""coco.json: instances on whole source pages, also where a spread was split."""

import json
from collections.abc import Sequence
from pathlib import Path

from exporters.entries import Entry
from sherdlab_core.geometry import area_px
from sherdlab_core.records import Sheet


def image_name(sheet: Sheet) -> str:
    return f"pages/{sheet.id}.png"


def write_coco(file: Path, sheets: Sequence[Sheet], entries: Sequence[Entry], category: str) -> None:
    image_ids = {sheet.id: number for number, sheet in enumerate(sheets, 1)}
    images = [
        {
            "id": image_ids[sheet.id],
            "file_name": image_name(sheet),
            "width": sheet.width_px,
            "height": sheet.height_px,
            "source": sheet.source_name,
            "page": sheet.number,
            "dpi": sheet.dpi,
        }
        for sheet in sheets
    ]
    annotations = []
    for number, entry in enumerate(entries, 1):
        page = entry.verdict.page
        outline = [(round(x, 1), round(y, 1)) for x, y in page.on_sheet(entry.drawing.outline)]
        xs, ys = zip(*outline, strict=True)
        annotations.append(
            {
                "id": number,
                "image_id": image_ids[page.sheet.id],
                "category_id": 1,
                "segmentation": [[value for point in outline for value in point]],
                "bbox": [min(xs), min(ys), round(max(xs) - min(xs), 1), round(max(ys) - min(ys), 1)],
                "area": round(area_px(entry.drawing.outline), 1),
                "iscrowd": 0,
                "drawing": entry.id,
                "attributes": entry.drawing.classes,
            }
        )
    categories = [{"id": 1, "name": category}]
    coco = {"info": {}, "licenses": [], "images": images, "annotations": annotations, "categories": categories}
    file.write_text(json.dumps(coco), encoding="utf-8")
