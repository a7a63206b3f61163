"""yolo/: an Ultralytics segmentation set, and the classifier's crops beside it."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from converters.yolo_sets import CLASSIFIER
from exporters.catalogue_csv import write_table
from exporters.entries import Entry
from sherdlab_core.profiles import Profile
from sherdlab_core.records import Verdict
from sherdlab_core.workspace import Workspace


def splits_of(verdicts: Sequence[Verdict]) -> dict[str, list[str]]:
    """About a fifth of the pages validate. The page's id decides, so it keeps its side as the set grows."""
    digests = {verdict.page.id: hashlib.sha256(verdict.page.id.encode()).digest() for verdict in verdicts}
    splits = {page_id: ["val" if digest[0] < 51 else "train"] for page_id, digest in digests.items()}
    # Ultralytics needs drawings on both sides, also in a set of two pages, or one.
    drawn = sorted((v.page.id for v in verdicts if v.statement.drawings), key=digests.__getitem__) or list(digests)
    splits[drawn[0]] = ["val"]
    splits[drawn[-1]] = ["train"] if len(drawn) > 1 else ["train", "val"]
    return splits


def write_yolo(
    folder: Path, workspace: Workspace, verdicts: Sequence[Verdict], entries: Sequence[Entry], profile: Profile
) -> None:
    splits = splits_of(verdicts)
    for verdict in verdicts:
        page = verdict.page
        lines = [
            " ".join(["0", *(f"{x / page.width_px:.6f} {y / page.height_px:.6f}" for x, y in drawing.outline)]) + "\n"
            for drawing in verdict.statement.drawings
        ]
        for split in splits[page.id]:
            images, labels = folder / "images" / split, folder / "labels" / split
            images.mkdir(parents=True, exist_ok=True)
            labels.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(workspace.image_path(page), images / f"{page.id}.png")
            (labels / f"{page.id}.txt").write_text("".join(lines), encoding="utf-8")
    # With no `path`, Ultralytics looks beside this file, so the folder can be moved.
    settings = f"train: images/train\nval: images/val\nnames:\n  0: {json.dumps(profile.name)}\n"
    (folder / "data.yaml").write_text(settings, encoding="utf-8")
    rows = [
        {"file": f"{entry.id}.png", "split": splits[entry.verdict.page.id][0], **entry.drawing.classes}
        for entry in entries
    ]
    write_table(folder / CLASSIFIER / "labels.csv", ["file", "split", *(group.name for group in profile.classes)], rows)
