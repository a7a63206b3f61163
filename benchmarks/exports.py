"""Measures the exports: python -m benchmarks.exports DATA [speed] [packing] [sections]"""

import itertools
import math
import random
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import rectpack

import sherdlab
from exporters.catalogue import Catalogue
from exporters.plates.cards import card_of
from exporters.plates.packing import Size, packed
from exporters.plates.paging import GAP_PT, size_of, type_area
from sherdlab.workflows.choices import Choices
from sherdlab.workflows.writing import checked_layout
from sherdlab_core.vision.section import section_of
from sherdlab_core.workspace import Workspace
from training.generator.chance import Chance
from training.generator.pen import Pen
from training.generator.surfaces import SECTIONS, SURFACES, draw_section
from training.generator.vessels import Hand, fragment, sectioned_vessel

_LARGE = 2000
_ALGORITHMS = [name for name in dir(rectpack) if name.startswith(("MaxRects", "Skyline", "Guillotine"))]
_SORTS = [name for name in dir(rectpack) if name.startswith("SORT_")]


def rectpack_pages(sizes: list[Size], room: Size, algorithm: str, sort: str, bins: str) -> int:
    packer = rectpack.newPacker(
        bin_algo=getattr(rectpack.PackingBin, bins),
        pack_algo=getattr(rectpack, algorithm),
        sort_algo=getattr(rectpack, sort),
        rotation=False,
    )
    packer.add_bin(*room, count=math.inf)
    for size in sizes:
        packer.add_rect(*size)
    packer.pack()
    return len(packer)


def cards_in(folder: Path, scale: str | None) -> tuple[list[Size], Size]:
    workspace = Workspace(folder)
    profile = Choices.of(workspace).profile
    layout = checked_layout(workspace, profile, {"scale": scale})
    entries = Catalogue.of(workspace, list(workspace.judgement().verdicts.values()), profile, "", layout).entries
    width, height = type_area(layout)
    sizes = [size_of(card_of(entry, layout, (width, height))) for entry in entries if entry.px_per_cm or not scale]
    return sizes, (width + GAP_PT, height + GAP_PT)


def compare(name: str, sizes: list[Size], room: Size) -> None:
    """Every heuristic on a small set; on a large one, which they take long over, MaxRects by area and long side."""
    heuristics = [*itertools.product(_ALGORITHMS, _SORTS, ("BFF", "BBF"))]
    heuristics += itertools.product(_ALGORITHMS, ["SORT_NONE"], ["Global"])
    if len(sizes) > 500:
        heuristics = [*itertools.product(("MaxRectsBssf", "MaxRectsBaf"), ("SORT_AREA", "SORT_LSIDE"), ["BBF"])]
    ours, least = len(packed(sizes, room)), math.ceil(sum(map(math.prod, sizes)) / math.prod(room))
    pages, *best = min((rectpack_pages(sizes, room, *heuristic), *heuristic) for heuristic in heuristics)
    print(f"{name}: {len(sizes)} drawings on {ours} pages; best of {len(heuristics)}: {pages} {best}; area: {least}")


def multiplied(folder: Path, copy: Path) -> Path:
    """A workspace with the same pages again and again, as further books, until it has 2,000 drawings."""
    first, many, count = Workspace(folder), Workspace(copy, create=True), 0
    for number, verdict in enumerate(itertools.cycle(first.judgement().verdicts.values())):
        page = replace(verdict.page, sheet=replace(verdict.page.sheet, source_id=f"{number // 10:012x}"))
        many.store_pages([page], first.pixels(verdict.page))
        drawings = tuple(replace(drawing, id=None) for drawing in verdict.statement.drawings[: _LARGE - count])
        many.record(page, replace(verdict.statement, drawings=drawings))
        if (count := count + len(drawings)) == _LARGE:
            break
    return copy


def time_export(workspace: Path, out: Path, *options: str) -> None:
    command = [sys.executable, "-m", "sherdlab", "export", "--unreviewed", "--workspace", workspace, "--out", out]
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
    cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(f"{workspace.name} {' '.join(options)}: {time.perf_counter() - start:.1f} s, {cpu_s:.1f} CPU s")


def generated_sections(convention: str, count: int = 40) -> None:
    """Overlap with the true section, which is widened by the half of the pen's line that lies outside it."""
    chance, overlaps = Chance(11), []
    for number in range(count):
        hand = Hand(Pen(chance.uniform(1.5, 3)), convention, chance.pick(SURFACES), 0.5)
        with patch("training.generator.vessels.draw_section", wraps=draw_section) as drawn:
            ink = (sectioned_vessel(chance, hand, 600) if number % 2 else fragment(chance, hand, 600, ())).ink
        x, y, width, height = cv2.boundingRect(ink)
        truth = drawn.call_args.args[3].copy()
        hand.pen.around(truth, truth.copy())
        truth = truth[y : y + height, x : x + width] > 127
        if (section := section_of(255 - ink[y : y + height, x : x + width])) is not None:
            traced = cv2.fillPoly(np.zeros(truth.shape, np.uint8), [(section * 16 - 8).astype(np.int32)], (1,), shift=4)
            overlaps.append((traced & truth).sum() / (traced | truth).sum())
    wrong = sum(overlap < 0.6 for overlap in overlaps)
    print(f"{convention}: {len(overlaps)} of {count} traced, median IoU {np.median(overlaps):.2f}, {wrong} under 0.6")


def main(data: Path, parts: list[str], scratch: Path) -> None:
    book = sherdlab.run(data / "book/book.pdf", scratch / "book", sections=True).out
    plates = sherdlab.run(data / "plates/pages", scratch / "plates", sections=True).out
    if "sections" in parts:
        for out in (book, plates):
            missed = (out / "issues.csv").read_text(encoding="utf-8").count("could not be traced")
            print(f"{out.name}: {len(list(out.glob('sections/**/*.txt')))} sections traced, and {missed} not")
        for convention in SECTIONS:
            generated_sections(convention)
    if "speed" in parts:
        for options in ([], ["--svg"], ["--transparent"], ["--sections"], ["--deposit"]):
            time_export(book, scratch / "out", *options)
        time_export(multiplied(book, scratch / str(_LARGE)), scratch / "large", "--scale", "1:3")
    if "packing" in parts:
        compare("book at 1:3", *cards_in(book, "1:3"))
        sizes, room = cards_in(plates, "1:3")
        compare("plates at 1:3", sizes, room)
        compare("drawn from those", random.Random(0).choices(sizes, k=_LARGE), room)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), sys.argv[2:] or ["speed", "packing", "sections"], Path(name))
