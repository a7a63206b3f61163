"""Scores and times the survey: python -m benchmarks.survey DATA [planted] [mamoas] [speed]"""

import resource
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import rasterio
import shapely
from pyogrio import raw

from benchmarks.planting import planted
from benchmarks.speed import command
from sherdlab import survey
from sherdlab_core.terrain.chips import Score, compared
from sherdlab_core.terrain.relief import resized

_SLOVENIA = "terrain/rvt-slovenia/TM1_564_146.tif"
_TRAINED_COLUMNS = 500


def _save(file: Path, heights: np.ndarray, cell_m: float, west: float = 0, north: float = 0) -> Path:
    place = rasterio.Affine(cell_m, 0, 500_000 + west, 0, -cell_m, 100_000 + north)
    with rasterio.open(
        file, "w", "GTiff", *heights.shape[::-1], 1, "EPSG:3794", place, "float32", compress="lzw"
    ) as dtm:
        dtm.write(heights, 1)
    return file


def _heights(file: Path) -> np.ndarray:
    with rasterio.open(file) as dtm:
        return dtm.read(1)


def planted_score(data: Path, scratch: Path, seeds: Iterable[int], steepest_deg: float) -> Score:
    """In the half of the Slovenian DTM that was not trained on, and in the Swedish one."""
    grounds = (
        (_heights(data / _SLOVENIA)[:, _TRAINED_COLUMNS:], 1.0, 90),
        (_heights(data / "terrain/hunting-pits/dem_12714.tif"), 0.5, 60),
    )
    total = Score()
    for seed in seeds:
        for ground, cell_m, apart_m in grounds:
            heights, barrows = planted(ground, cell_m, seed, apart_m, steepest_deg)
            found = survey.detect(_save(scratch / "planted.tif", heights, cell_m), scratch / "planted.gpkg").out
            shapes = shapely.from_wkb(raw.read(found, where="class = 'barrow'")[2])
            true = [shapely.Point(500_000 + x, 100_000 - y).buffer(radius_m) for x, y, radius_m in barrows]
            total += compared(list(shapes), true, "barrow")
    return total


def _say(title: str, score: Score) -> None:
    print(f"{title}: {score}, precision {score.precision}, recall {score.recall}, F1 {score.f1}", flush=True)


def _planted(data: Path, scratch: Path) -> None:
    for steepest_deg in (6, 10, 90):
        _say(f"Planted on slopes up to {steepest_deg}°", planted_score(data, scratch, range(8), steepest_deg))


def _mamoas(data: Path, scratch: Path) -> None:
    trial = survey.train_on_set(data / "terrain/mamoas", folds=5, groups=data / "terrain/mamoas/chip_layout.csv")
    _say("mamoas, shipped", trial.before["barrow"])
    _say("mamoas, cross-validated", trial.after["barrow"])
    print("F1 of the folds:", [fold["barrow"].f1 for fold in trial.folds])


def _speed(data: Path, scratch: Path) -> None:
    """On the Slovenian square kilometre at 0.5 m, mirrored to fill each area."""
    tile = resized(_heights(data / _SLOVENIA), 2000, 2000)
    for side_km in (2, 7):
        (folder := scratch / f"{side_km}km").mkdir()
        for row, column in np.ndindex(side_km, side_km):
            mirrored = tile[:: (-1) ** row, :: (-1) ** column]
            _save(folder / f"{row}-{column}.tif", mirrored, 0.5, 1000 * column, -1000 * row)
        for name, out in (("relief", "relief"), ("detect", "found.gpkg")):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            seconds, megabytes = command("-m", "sherdlab", "survey", name, folder, "--out", scratch / out)
            cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            print(f"{name}, {side_km**2} km²: {seconds:.1f} s, {cpu_s:.1f} CPU s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    parts = {"planted": _planted, "mamoas": _mamoas, "speed": _speed}
    with tempfile.TemporaryDirectory() as temporary:
        for part in sys.argv[2:] or parts:
            parts[part](Path(sys.argv[1]), Path(temporary))
