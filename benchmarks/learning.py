"""Corrections needed against pages reviewed, with a scripted annotator: python -m benchmarks.learning DATA [ARM...]

The arms are uncertainty, random and lithics.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import cv2

import sherdlab
from benchmarks.accuracy import script
from benchmarks.styles import cross_hatched, negative, ordinary, plate_of, styled_plate
from sherdlab.workflows.choices import Choices
from sherdlab_core.arrays import Pixels
from sherdlab_core.corrections import corrections
from sherdlab_core.doubts import score_of
from sherdlab_core.files import encoded
from sherdlab_core.parallel import in_parallel
from sherdlab_core.records import Drawing, Statement
from sherdlab_core.versions import models_folder
from sherdlab_core.vision.ink import ink_of, trimmed
from sherdlab_core.vision.tracing import TracedPage
from sherdlab_core.workspace import Workspace
from training.generator.chance import Chance
from training.generator.cutout import Cutout

Plate = tuple[Pixels, list[Drawing]]
# Evans's figures that show one artefact each. The classes are model-labelled.
_EVANS = {
    "GROUND": "125 130 135 140 150 160 210 215 225 230 245 260a 260b 275 365 460",
    "KNAPPED": "095 195 320a 320b 320c 325b 340a 350 370 375 430 540 550 555 560 565 570 575 580 585 600 605 630 640",
}


def book(name: str, pages: int) -> list[Plate]:
    """A third of the plates are in two styles that the shipped model gets wrong."""
    styles = [negative, cross_hatched, *[ordinary] * 4]
    return [styled_plate(Chance(f"{name}/{number}"), styles[number % 6]) for number in range(pages)]


def lithic_books(folder: Path) -> tuple[list[Plate], list[Plate]]:
    """Plates to review, and plates of other artefacts to be tried on."""
    artefacts = [
        Cutout(trimmed(ink_of(cv2.imread(str(folder / f"i{name}.jpg")))), True, {"type": kind})
        for kind, names in _EVANS.items()
        for name in names.split()
    ]
    chance, unseen = Chance(0), artefacts[::3]
    seen = [cutout for index, cutout in enumerate(artefacts) if index % 3]
    reviewed, tried = ([plate_of(chance.sample(some, 9), chance) for _ in range(12)] for some in (seen, unseen))
    return reviewed, tried


def needed(out: Path, plates: Sequence[Plate]) -> int:
    workspace = Workspace(out)
    finder = Choices.of(workspace).finder(workspace)

    def on(plate: Plate) -> int:
        page = TracedPage(plate[0])
        return corrections(page, [entry.drawing for entry in finder.find(page).found], plate[1])

    return sum(in_parallel(on, plates))


def review(arm: str, pool: list[Plate], tried: list[Plate], rounds: Sequence[int], scratch: Path, profile: str) -> None:
    folder, out = scratch / arm / "pages", scratch / arm / "out"
    folder.mkdir(parents=True)
    for number, (pixels, _) in enumerate(pool):
        (folder / f"{number}.png").write_bytes(encoded(pixels))
    sherdlab.run(folder, out, profile=profile)
    workspace, done = Workspace(out), 0
    print(f"{arm}: {sum(len(truth) for _, truth in tried)} unseen drawings need {needed(out, tried)} corrections")
    for reviewed in rounds:
        sherdlab.run(folder, out)
        waiting = [verdict for verdict in workspace.judgement().verdicts.values() if not verdict.accepted]
        Chance(0).shuffle(waiting)
        if arm == "uncertainty":
            waiting.sort(key=lambda verdict: score_of(verdict.statement))
        for verdict in waiting[: reviewed - done]:
            _, truth = pool[int(Path(verdict.page.sheet.source_name).stem)]
            workspace.record(verdict.page, Statement("annotation", "annotator-1", tuple(truth), key="1"))
        run, done = sherdlab.train(out), reviewed
        print(f"  after {done} pages: {needed(out, tried)}; {run.seconds} s, promoted: {run.promoted}", flush=True)


def main(data: Path, arms: Sequence[str], scratch: Path) -> None:
    for arm in arms:
        if arm == "lithics":
            review(arm, *lithic_books(data / "drawings/lithics-evans-1897"), [12], scratch, "lithics")
        else:
            review(arm, book("pool", 90), book("tried", 24), [10, 30], scratch, "pottery")
            # What it knew before should still be there.
            workspace = Workspace(scratch / arm / "out")
            model = models_folder(workspace) / sherdlab.status(workspace.folder).model_version
            sherdlab.run(data / "plates/pages", scratch / arm / "plates", model=model if model.exists() else None)
            print("  plates/ then:", script(data / "plates/score.py", scratch / arm / "plates").splitlines()[-1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2:] or ["uncertainty", "random", "lithics"], Path(folder))
