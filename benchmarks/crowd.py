"""Scores and times `sherdlab consensus`: python -m benchmarks.crowd DATA"""

import csv
import json
import sys
import tempfile
from ast import literal_eval
from collections import defaultdict
from pathlib import Path

import numpy as np

import sherdlab
from benchmarks.speed import command
from sherdlab_core.geometry import box_overlaps
from sherdlab_core.scoring import matched

_SIDE_PX = 2000


def _result(kind: str, label: str, **value: object) -> dict[str, object]:
    return {"from_name": "thing", "to_name": "image", "type": kind, "value": value | {kind: [label]}}


def _boxes(corners: object) -> np.ndarray:
    pairs = np.array(corners, float).reshape(-1, 2, 2) * 100 / _SIDE_PX
    return np.hstack([pairs.min(axis=1), pairs.max(axis=1)])


def crowd_score(crowd: Path, scratch: Path) -> tuple[float, float, float]:
    """Precision, recall and F1 at an overlap of 0.5, over all the boxes together."""
    annotations = defaultdict(list)
    with (crowd / "boundingbox_data.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            boxes = _boxes(literal_eval(row["annotation"])).tolist()
            result = [_result("rectanglelabels", "A", x=a, y=b, width=c - a, height=d - b) for a, b, c, d in boxes]
            annotations[row["item"]].append({"completed_by": int(row["uid"]), "result": result})
    tasks = [{"data": {"image": item}, "annotations": said} for item, said in annotations.items()]
    (scratch / "crowd.json").write_text(json.dumps(tasks))
    sherdlab.consensus(scratch / "crowd.json", scratch / "merged.json")
    gold, counts = json.loads((crowd / "boundingbox_gold.json").read_text()), np.zeros(3)
    for task in json.loads((scratch / "merged.json").read_text()):
        values = [result["value"] for result in task["annotations"][0]["result"]]
        found = [(v["x"], v["y"], v["x"] + v["width"], v["y"] + v["height"]) for v in values]
        true = _boxes([literal_eval(box) for box in gold[task["data"]["image"]]])
        overlaps = box_overlaps(found, true)
        counts += sum(partner >= 0 for partner in matched(overlaps, overlaps.max(axis=1), 0.5)), len(found), len(true)
    return counts[0] / counts[1], counts[0] / counts[2], 2 * counts[0] / counts[1:].sum()


def large_export(file: Path, pages: int = 5000) -> None:
    """20 polygons a page, of 16 to 30 points, each drawn afresh by eight people of forty."""
    random = np.random.default_rng(0)

    def polygon(index: int) -> dict[str, object]:
        angles = np.linspace(0, 2 * np.pi, random.integers(16, 31), endpoint=False) + random.random()
        centre = np.array([10 + 20 * (index % 5), 12 + 25 * (index // 5)])
        points = centre + 8 * np.stack([np.cos(angles), np.sin(angles)], 1) + random.normal(0, 0.3, (len(angles), 2))
        return _result("polygonlabels", "AB"[random.random() < 0.05], points=points.round(4).tolist())

    with file.open("w") as export:
        for page in range(pages):
            people = random.choice(40, 8, replace=False).tolist()
            said = [{"completed_by": person + 1, "result": list(map(polygon, range(20)))} for person in people]
            export.write(("," if page else "[") + json.dumps({"id": page, "data": {}, "annotations": said}))
        export.write("]")


def main(data: Path, scratch: Path) -> None:
    print("crowd/: precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(*crowd_score(data / "crowd", scratch)))
    large_export(scratch / "large.json")
    seconds, memory_mb = command("-m", "sherdlab", "consensus", scratch / "large.json", "--out", scratch / "out.json")
    print(f"5,000 pages of 20 polygons from 8 people: {seconds:.0f} s and {memory_mb:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
