"""A simulated rock shelter of the paper's size, with clusters and associations planted in it."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

# Each unit's spits and finds, from the top.
_UNITS = {"1A": (2, 2), "1B": (1, 5), "2C": (3, 55), "2D": (5, 457), "3E": (4, 603), "3F": (3, 506)}
_UNITS |= {"3G": (6, 993), "4H": (10, 32), "4I": (2, 1), "4J": (4, 5), "5K": (12, 1531)}
_LITHIC = {"retouch": 2, "cortex": 6, "volume": 8, "stone": 16, "knapping": 14}
_FAUNAL = {"taxon": 16, "part": 10, "fracture": 11, "mark": 4, "age": 4, "heat": 4}
_CLUSTERS = {
    "2D": [(0.7, 0.7)],
    "3E": [(2.3, 2.3)],
    "3F": [(2.3, 0.6)],
    "3G": [(0.8, 2.2)],
    "5K": [(0.8, 0.8), (2.2, 2.1)],
}
_PAIRS = (("stone", "taxon"), ("knapping", "fracture"))
_SPIT_M, _NORTH_WEST_TOP = 0.035, np.array([403_910.0, 4_534_020.0, 905.0])


@dataclass(frozen=True)
class Shelter:
    finds: Path
    sectors: Path
    clusters: np.ndarray
    links: set[tuple[str, str, str]]
    """A unit and two values."""


def _named(cells: np.ndarray) -> pd.DataFrame:
    """From thirds of a metre east and south, and spits down."""
    east, south, down = cells.T
    squares = [f"{'JKL'[e // 3]}{10 + s // 3}" for e, s in zip(east, south, strict=True)]
    return pd.DataFrame({"square": squares, "sub-square": 3 * (south % 3) + east % 3 + 1, "spit": down + 1})


def _places(times: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Metres east, south and down, and each find's cluster. A fifth of a rich unit's finds are scattered."""
    places, clusters, top, number = [], [], 0.0, 0
    for unit, (spits, count) in _UNITS.items():
        low, high = np.array([0, 0, top]), np.array([3, 3, top := top + spits * _SPIT_M])
        here, labels = random.uniform(low, high, (count * times, 3)), np.zeros(count * times, int)
        centres = _CLUSTERS.get(unit, [])
        for centre, finds in zip(
            centres, np.array_split(np.arange(int(0.8 * len(here))), len(centres) or 1), strict=False
        ):
            middle, spread = [*centre, (low[2] + top) / 2], [0.2, 0.2, spits * _SPIT_M / 6]
            here[finds] = random.normal(middle, spread, (len(finds), 3)).clip(low + 0.002, high - 0.002)
            labels[finds] = number = number + 1
        places.append(here)
        clusters.append(labels)
    return np.vstack(places), np.concatenate(clusters)


def _attributes(unit: np.ndarray, sector: np.ndarray, random: np.random.Generator) -> tuple[pd.DataFrame, set]:
    is_stone, table, links = random.random(len(unit)) < 0.45, {}, set()
    for name, count in (_LITHIC | _FAUNAL).items():
        odds = 1 / np.arange(1, count + 1)
        values = random.choice([f"{name} {n}" for n in range(1, count + 1)], len(unit), p=odds / odds.sum())
        table[name] = np.where((is_stone == (name in _LITHIC)) & (random.random(len(unit)) < 0.7), values, "").astype(
            object
        )
    # In eight sectors of each rich unit, the stones are mostly of one rare value and the bones of another.
    for rich, (turn, pair) in product(_CLUSTERS, enumerate(_PAIRS)):
        sectors, sizes = np.unique(sector[unit == rich], return_counts=True)
        chosen = np.isin(sector, random.choice(sectors[np.argsort(-sizes)[turn:30:2]], 8, replace=False))
        for name, side in zip(pair, (is_stone, ~is_stone), strict=True):
            table[name][chosen & side & (random.random(len(unit)) < 0.8)] = f"{name} 10"
        links.add((rich, *(f"{name} 10" for name in pair)))
    return pd.DataFrame({"category": np.where(is_stone, "lithic", "fauna"), **table}), links


ATTRIBUTES = [*_LITHIC, *_FAUNAL]


def shelter(folder: Path, seed: int = 0, times: int = 1, shuffled: str = "") -> Shelter:
    """`shuffled` is "attributes", which keeps the clusters, or "all", which scatters the finds evenly too."""
    random = np.random.default_rng(seed)
    unit_of = np.repeat(list(_UNITS), [spits for spits, _ in _UNITS.values()])
    places, clusters = _places(times, random)
    size = np.array([1 / 3, 1 / 3, _SPIT_M])
    cells = (places / size).astype(int)
    attributes, links = _attributes(unit_of[cells[:, 2]], cells @ [10_000, 100, 1], random)
    if shuffled:
        attributes, links = attributes.sample(frac=1, random_state=random, ignore_index=True), set()
    if shuffled == "all":
        places, clusters = random.uniform(0, size * [9, 9, len(unit_of)], places.shape), 0 * clusters
        cells = (places / size).astype(int)
    points = pd.DataFrame(_NORTH_WEST_TOP + places * [1, -1, -1], columns=list("xyz")).round(3)
    points[random.permutation(len(points)) >= 1337 * times] = np.nan
    pd.concat([_named(cells), points, attributes], axis=1).to_csv(folder / "shelter.csv", index_label="id")
    every = np.array(list(product(range(9), range(9), range(len(unit_of)))))
    top, units = _NORTH_WEST_TOP[2] - every[:, 2] * _SPIT_M, unit_of[every[:, 2]]
    sectors = _named(every).assign(top=top, bottom=top - _SPIT_M, unit=units, level=[unit[0] for unit in units])
    sectors.round(3).to_csv(folder / "sectors.csv", index=False)
    return Shelter(folder / "shelter.csv", folder / "sectors.csv", clusters, links)
