"""Scores reading on generated books, in every language and layout: python -m benchmarks.reading [SEED]"""

import csv
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import sherdlab
from training.generator.captioned import LAYOUTS, TrueItem, as_scan, captioned_book
from training.generator.chance import Chance
from training.generator.languages import LANGUAGES

FIELDS = ("number", "plate", "printed_page", "description", "px_per_cm", "height_cm")
_PX_PER_PT = 300 / 72


def _plain(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def faults(pdf: bytes, items: list[TrueItem], folder: Path) -> list[tuple[str, str, str]]:
    """Each field that `sherdlab run` gets wrong, with its true value and the value that was read."""
    (folder / "book.pdf").write_bytes(pdf)
    sherdlab.run(folder / "book.pdf", folder / "out")
    with (folder / "out/catalogue.csv").open(encoding="utf-8", newline="") as file:
        rows = {row["id"]: row for row in csv.DictReader(file)}
    boxes = {
        entry["drawing"]: entry["bbox"] for entry in json.loads((folder / "out/coco.json").read_text())["annotations"]
    }
    wrong = []
    for item in items:
        x0, y0, x1, y1 = (value * _PX_PER_PT for value in item.box_pt)
        inside = (name for name, (x, y, w, h) in boxes.items() if x0 < x + w / 2 < x1 and y0 < y + h / 2 < y1)
        row = next((rows[name] for name in inside if rows[name]["page"] == str(item.page)), dict.fromkeys(FIELDS, ""))
        wrong += [
            (name, getattr(item, name), row[name])
            for name in FIELDS[:4]
            if _plain(row[name]) != _plain(getattr(item, name))
        ]
        px_per_cm = 300 / 2.54 / item.reduction
        for name, true, tolerance in (("px_per_cm", px_per_cm, 0.03), ("height_cm", (y1 - y0) / px_per_cm, 0.1)):
            if abs(float(row[name] or 0) / true - 1) > tolerance:
                wrong.append((name, f"{true:.2f}", row[name]))
    return wrong


def main(seed: str = "0") -> None:
    print(f"{'':8}{'drawings':>9}" + "".join(f"{name:>13}" for name in (*FIELDS, "misread")))
    for kind in ("live", "scan"):
        counts: Counter[str] = Counter()
        for language, words in LANGUAGES.items():
            for layout in LAYOUTS:
                chance = Chance(f"{seed}/{language}/{layout}")
                pdf, items = captioned_book(chance, words, layout, plates=2)
                with tempfile.TemporaryDirectory() as folder:
                    wrong = faults(as_scan(chance, pdf) if kind == "scan" else pdf, items, Path(folder))
                counts.update(
                    [name for name, _, _ in wrong], drawings=len(items), misread=sum(bool(got) for *_, got in wrong)
                )
        shares = [1 - counts[name] / counts["drawings"] for name in FIELDS] + [
            counts["misread"] / counts["drawings"] / len(FIELDS)
        ]
        print(f"{kind:8}{counts['drawings']:>9}" + "".join(f"{share:>13.3f}" for share in shares))


if __name__ == "__main__":
    main(*sys.argv[1:])
