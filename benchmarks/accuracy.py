"""Scores the shipped model on real publications: python -m benchmarks.accuracy DATA"""

import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

import sherdlab
from converters.sources import open_source
from sherdlab_core.workspace import Workspace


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


def sideways(plates: Path, upright: Path, scratch: Path) -> None:
    """How many of the drawings that are found on upright pages come out the same when the pages lie on their side."""
    (scratch / "pages").mkdir(parents=True)
    for number, file in enumerate(sorted((plates / "pages").iterdir())):
        with closing(open_source(file)) as source:
            page = source.render(1)
        image = Image.fromarray(np.rot90(page.pixels, (1, 3)[number % 2]))
        image.save(scratch / f"pages/{file.stem}.png", dpi=page.dpi and (page.dpi, page.dpi), compress_level=1)
    sherdlab.run(scratch / "pages", scratch)

    def drawings(out: Path) -> Counter[tuple[str, ...]]:
        with (out / "catalogue.csv").open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file)
            return Counter((Path(row["source"]).stem, row["id"][12:], row["number"], row["confidence"]) for row in rows)

    before, after = drawings(upright), drawings(scratch)
    turned = sum(bool(page.turns) for page in Workspace(upright).pages())
    print(f"Sideways: {(before & after).total()} of {before.total()} the same, {(after - before).total()} others")
    print(
        f"Upright pages that were turned: {turned}", sorted({name for name, *_ in (before - after) + (after - before)})
    )


def main(data: Path, scratch: Path) -> None:
    plates, flipped = data / "plates", scratch / "flipped"
    sherdlab.run(plates / "pages", scratch / "plates")
    print(script(plates / "score.py", scratch / "plates"))
    sideways(plates, scratch / "plates", scratch / "sideways")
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
