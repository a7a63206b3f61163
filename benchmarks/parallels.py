"""Scores and times `sherdlab similar`: python -m benchmarks.parallels DATA [forms twins types reprints speed]"""

import csv
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

import cv2
import numpy as np

import sherdlab
from benchmarks.speed import command
from benchmarks.twins import Convention, drawn, reprinted, write_export
from sherdlab_core.analysis.shapes.spaces import search
from sherdlab_core.arrays import Pixels, Points
from sherdlab_core.vision.ink import ink_of, shrink, trimmed
from training.generator.chance import Chance
from training.generator.forms import random_profile
from training.generator.vessels import part_of_profile

_SEED = 100_000
# The method was developed on lower seeds, and on black against hatched, an elevation and a black half.
_PAIRS = {
    "Grey and washed; empty, right, engraved": (
        Convention("grey", "washed"),
        Convention("hollow", "engraved", "right"),
    ),
    "Stippled and painted; grey, right, photograph, scanned": (
        Convention("stippled", "painted"),
        Convention("grey", "photograph", "right", is_scanned=True),
    ),
    "Empty and stippled; hatched half": (Convention("hollow", "stippled"), Convention("hatched", None)),
    "Grey and plain; engraved, no section": (Convention("grey", "plain"), Convention(None, "engraved")),
}


def _grey(file: Path) -> Pixels:
    return cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)


def _folder(scratch: Path, images: Sequence[Pixels]) -> Path:
    return write_export(Path(tempfile.mkdtemp(dir=scratch)), {str(at): image for at, image in enumerate(images)})


def by_pixels(images: Sequence[Pixels]) -> Pixels:
    """The five nearest by the ink on a square of 64 pixels, blurred."""
    squares = np.zeros((len(images), 64, 64), np.float32)
    for square, image in zip(squares, images, strict=True):
        ink = trimmed(ink_of(image))
        ink = shrink(ink, 64 / max(ink.shape))
        y, x = ((64 - side) // 2 for side in ink.shape)
        square[y : y + ink.shape[0], x : x + ink.shape[1]] = ink
        square[:] = cv2.GaussianBlur(square, (0, 0), 2)
    return search(squares.reshape(len(images), -1), 5)[1]


def by_sherdlab(images: Sequence[Pixels], scratch: Path, method: str = "shape") -> Pixels:
    folder = _folder(scratch, images)
    found = sherdlab.similar(folder, folder / "parallels", method=method)
    return np.array([[int(near.id) for near in found.neighbours[str(at)]] for at in range(len(images))])


def hits(nearest: Pixels, labels: Sequence[Hashable]) -> Pixels:
    """For each drawing, whether a neighbour has its label."""
    return (np.array(labels)[nearest] == np.array(labels)[:, None]).any(axis=1)


def labelled(data: Path) -> tuple[list[Pixels], list[dict[str, str]]]:
    folder = data / "drawings" / "seidensticker2021"
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["Form_Gef"]]
    return [_grey(folder / row["file"]) for row in rows], rows


def forms(data: Path, scratch: Path) -> None:
    images, rows = labelled(data)
    labels = np.array([row["Form_Gef"].removesuffix(" (?)") for row in rows])
    is_sure = np.array([not set(row["Form_Gef"]) & set("?/") for row in rows])
    is_even = np.array([int(row["plate"]) % 2 == 0 for row in rows])
    has_peer = (labels[:, None] == labels).sum(axis=1) > 1
    parts = {"even plates": is_even, "odd plates": ~is_even, "all": True, "even and sure": is_even & is_sure}
    print({name: int((part & has_peer).sum()) for name, part in parts.items()}, "among", len(rows))
    for method in ("pixels", "shape", "vae"):
        start = time.process_time()
        found = hits(by_pixels(images) if method == "pixels" else by_sherdlab(images, scratch, method), labels)
        shares = (f"{name} {found[part & has_peer].mean():.3f}" for name, part in parts.items())
        print(f"{method:<8}", *shares, f"{time.process_time() - start:.0f} CPU s", sep="  ", flush=True)


def _both(title: str, images: Sequence[Pixels], labels: Sequence[int], count: int, scratch: Path) -> None:
    shape, pixels = (hits(near[:, :count], labels).mean() for near in (by_sherdlab(images, scratch), by_pixels(images)))
    print(f"{title}: shape {shape:.3f}, pixels {pixels:.3f}", flush=True)


def twins(data: Path, scratch: Path) -> None:
    chance = Chance(_SEED)
    for title, conventions in _PAIRS.items():
        images = []
        for seed in range(_SEED, _SEED + 200):
            # A rim with no section would be drawn as a whole, shallow vessel.
            whole = bool(seed % 4) or not conventions[1].section
            profile = random_profile(Chance(seed)) if whole else part_of_profile(Chance(seed), "rim")
            images += [drawn(profile, 2 * seed, convention, chance, whole) for convention in conventions]
        _both(title, images, np.arange(400) // 2, 1, scratch)


def _thrown_again(profile: Points, chance: Chance) -> Points:
    radii = profile[:, 0] * (1 + 0.13 * chance.wobble(len(profile), 3))
    steps = np.diff(profile[:, 1], prepend=profile[0, 1]) * np.exp(0.5 * chance.wobble(len(profile), 4))
    return np.c_[radii, steps.cumsum() * chance.spread(0.8, 1.25)] / radii.max()


def types(data: Path, scratch: Path) -> None:
    """80 forms, each thrown four times with other proportions, lips and handles."""
    chance, labels = Chance(_SEED), np.arange(320) // 4
    profiles = (_thrown_again(random_profile(Chance(_SEED + int(label))), chance) for label in labels)
    images = [drawn(profile, _SEED + at, Convention("grey", "plain"), chance) for at, profile in enumerate(profiles)]
    _both("Generated types", images, labels, 5, scratch)


def reprints(data: Path, scratch: Path) -> None:
    images = labelled(data)[0]
    # Every second drawing is reprinted, among as many that are not.
    first, second = images[::2], [reprinted(image) for image in images[::4] + images[1::2]]
    found = sherdlab.similar([_folder(scratch, first), _folder(scratch, second)], scratch / "reprints")
    pairs = [[int(Path(name).name) for name in pair] for pair in found.reprints]
    right = sum(one == 2 * other for one, other in pairs)
    print(f"Reprints: {right} of {len(images[::4])} found, {len(pairs) - right} wrongly flagged", flush=True)


def speed(data: Path, scratch: Path) -> None:
    real = [_grey(file) for file in sorted((data / "drawings" / "seidensticker2021" / "img").iterdir())]
    # No two files are equal, since equal ones are read only once.
    copies = [cv2.resize(image, None, fx=zoom, fy=zoom) for zoom in (0.9, 1.1) for image in real]
    folders = _folder(scratch, real), _folder(scratch, copies[: 2300 - len(real)])
    query = data / "drawings" / "getty-cva10" / "77AE11-profile.png"
    for title, options in (("2,300 drawings", ()), ("Then a query", ("--query", query))):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        seconds, _ = command("-m", "sherdlab", "similar", *folders, "--out", scratch / "speed", *options)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        print(f"{title}: {seconds:.1f} s, {cpu:.1f} CPU s", flush=True)
    print(f"atlas.html: {(scratch / 'speed' / 'atlas.html').stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    benchmarks: dict[str, Callable[[Path, Path], None]] = {
        f.__name__: f for f in (forms, twins, types, reprints, speed)
    }
    with tempfile.TemporaryDirectory() as temporary:
        for chosen in sys.argv[2:] or benchmarks:
            benchmarks[chosen](Path(sys.argv[1]), Path(temporary))
