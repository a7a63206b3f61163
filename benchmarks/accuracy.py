"""Scores the shipped model on real publications: python -m benchmarks.accuracy DATA"""

import csv
import json
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np

import sherdlab


def script(file: Path, *arguments: object) -> str:
    command = [sys.executable, str(file), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def calibration(plates: Path, out: Path) -> None:
    """How many of the drawings in each band of confidence are true, by the scorer's own matching."""
    sherdlab.run(plates / "pages", out, confidence=0.05)
    with (out / "catalogue.csv").open(encoding="utf-8", newline="") as file:
        confidences = {row["id"]: float(row["confidence"]) for row in csv.DictReader(file)}
    coco = json.loads((out / "coco.json").read_text())
    print(f"{'confidence':>12}{'drawings':>10}{'mean':>8}{'true':>8}")
    for low, high in pairwise((0.05, 0.25, 0.5, 0.75, 0.95, 1.001)):
        band = [entry for entry in coco["annotations"] if low <= confidences[entry["drawing"]] < high]
        (out / "coco.json").write_text(json.dumps(coco | {"annotations": band}))
        true = json.loads(script(plates / "score.py", out, "--json").splitlines()[-1])["precision"]
        mean = np.mean([confidences[entry["drawing"]] for entry in band] or [np.nan])
        print(f"{low:>7.2f}-{high:.2f}{len(band):>10}{mean:>8.2f}{true!s:>8}")


def main(data: Path, scratch: Path) -> None:
    plates, flipped = data / "plates", scratch / "flipped"
    sherdlab.run(plates / "pages", scratch / "plates")
    print(script(plates / "score.py", scratch / "plates"))
    script(plates / "flip.py", flipped)
    sherdlab.run(flipped / "pages", flipped / "out")
    print(
        "Flipped:",
        script(plates / "score.py", flipped / "out", "--pages", flipped / "pages", "--truth", flipped / "truth"),
        sep="\n",
    )
    for name in ("book", "book_scan"):
        sherdlab.run(data / "book" / f"{name}.pdf", scratch / name)
        print(name, script(data / "book/score.py", scratch / name))
    calibration(plates, scratch / "plates")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
