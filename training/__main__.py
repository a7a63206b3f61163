"""`python -m training`: rebuilds the pottery models from a seed and a data folder."""

import logging
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from sherdlab_core.extras import missing_extra
from training.calibration import calibrated
from training.generator.library import Library, load_library


class Network(StrEnum):
    DETECTOR = "detector"
    CLASSIFIER = "classifier"


def rebuild(
    out: Annotated[Path, Option(help="The model folder to write. Checkpoints go to its checkpoints/.")],
    drawings: Annotated[Path | None, Option(exists=True, file_okay=False, help="Real drawings to mix in.")] = None,
    seed: int = 0,
    detector_steps: Annotated[int, Option(min=1)] = 10000,
    detector_batch: Annotated[int, Option(min=1)] = 6,
    classifier_steps: Annotated[int, Option(min=1)] = 5500,
    classifier_batch: Annotated[int, Option(min=2)] = 32,
    calibration_pages: Annotated[int, Option(min=1)] = 300,
    pretrained: Annotated[bool, Option(help="Start the classifier from ImageNet weights, downloaded once.")] = True,
    only: Annotated[Network | None, Option(help="Train this network and stop, to run the two side by side.")] = None,
) -> None:
    """Train the detector and the classifier, on a GPU if there is one. The same command resumes."""
    if remedy := missing_extra("train"):
        print(f"Training {remedy}", file=sys.stderr)
        raise typer.Exit(2)
    if drawings and not (drawings / "seidensticker2021/labels.csv").exists():
        raise typer.BadParameter("it has no seidensticker2021/labels.csv; see docs/models.md", param_hint="--drawings")
    from training import packing, recipe

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    run = recipe.Run(load_library(drawings) if drawings else Library(), seed, out / "checkpoints")
    run.checkpoints.mkdir(parents=True, exist_ok=True)
    if only != Network.CLASSIFIER:
        detector = recipe.trained_detector(run, detector_steps, detector_batch)
    if only != Network.DETECTOR:
        classifier = recipe.trained_classifier(run, classifier_steps, classifier_batch, pretrained)
    if only is None:
        model = packing.pack(detector, classifier, "pottery", out)
        calibrated(model, run.library, seed, calibration_pages).save_facts()
        print(f"The model is in {out}")


if __name__ == "__main__":
    typer.run(rebuild)
