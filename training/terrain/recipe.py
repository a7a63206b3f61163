"""How the shipped terrain model is made, and how any is trained further."""

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from scipy import special
from ultralytics.nn.tasks import DetectionModel

from sherdlab_core.arrays import Pixels
from sherdlab_core.terrain.chips import Chip
from sherdlab_core.terrain.detector import TerrainDetector, joined
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.terrain.records import CLASSES, FIELD, ROUND_CLASSES
from sherdlab_core.terrain.shapes import circle, one_to_one, radius_of, same_places
from sherdlab_core.vision.model import Model, ModelFacts, TerrainFacts
from training.calibration import logistic_fit
from training.fit import fit
from training.generator.chance import Chance
from training.packing import version_of, write_trainable
from training.recipe import detector_optimizers
from training.serving_copy import write_boxes
from training.terrain.network import SceneBatches, TerrainLoss, new_network
from training.terrain.scenes import RADIUS_M, Scene, random_scene

_REPLAYED = 0.3
_CALIBRATION_SCENES = 400
# Monuments are far commoner in the scenes than on real ground, so there the odds are lower.
_RARER = 3


class _ChipBatches(SceneBatches):
    """Windows on the chips, mostly near a label or a rejected object, among generated scenes."""

    side_m = 144

    def __init__(self, chips: Sequence[Chip], seed: int) -> None:
        super().__init__((), seed, 12)
        self._chips = chips
        self._marked = [(chip, mark) for chip in chips for mark in (*chip.labels, *chip.rejected)]

    def _view(self, chance: Chance) -> tuple[Chip, Pixels, float]:
        """A chip, the matrix from its cells to the scene's, and the zoom in that."""
        if chance.maybe(0.7):
            chip, mark = chance.choice(self._marked)
            focus = np.array(chip.grid.in_cells(mark.shape.representative_point()).coords[0])
        else:
            chip = chance.choice(self._chips)
            focus = np.array([chance.uniform(0, chip.grid.width), chance.uniform(0, chip.grid.height)])
        angle, zoom, mirror = chance.uniform(0, math.tau), chance.spread(0.8, 1.25), chance.choice((1, -1))
        cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
        turn = np.array([[cos, sin], [-sin * mirror, cos * mirror]])
        place = [self.side_m * chance.uniform(0.15, 0.85) for _ in range(2)]
        return chip, np.column_stack([turn, place - turn @ focus]), zoom

    def scene(self, chance: Chance) -> Scene:
        if chance.maybe(_REPLAYED):
            return super().scene(chance)
        chip, matrix, zoom = self._view(chance)
        # OpenCV counts from the centres of cells.
        centred = np.column_stack([matrix[:, :2], matrix @ (0.5, 0.5, 1) - 0.5])

        def seen(values: Pixels) -> Pixels:
            return cv2.warpAffine(np.nan_to_num(values).astype(np.float32), centred, (self.side_m, self.side_m))

        field, rounds = np.zeros(chip.relief_m.shape, bool), []
        for label in chip.labels:
            if label.kind == FIELD:
                field |= chip.grid.inside(label.shape)
            elif chip.has_checked(label.shape):
                x, y = matrix @ (*chip.grid.in_cells(label.shape.centroid).coords[0], 1)
                if 0 < x < self.side_m and 0 < y < self.side_m:
                    rounds.append((ROUND_CLASSES.index(label.kind), x, y, radius_of(label.shape) * zoom))
        checked = seen(chip.checked)
        known = np.stack([checked * (kind in chip.kinds) for kind in CLASSES])
        # A field's outline says nothing of the barrows in it.
        known[:-1] *= 1 - seen(field) * (1 - self._near(rounds))
        return Scene(seen(chip.relief_m) * chance.spread(0.65, 1.5), rounds, seen(field), known)

    def _near(self, rounds: Sequence[tuple[int, float, float, float]]) -> Pixels:
        near = np.zeros((self.side_m, self.side_m), np.float32)
        for _, x, y, radius_m in rounds:
            cv2.circle(near, (round(x), round(y)), round(radius_m) + 8, (1,), -1)
        return near


def packed(network: DetectionModel, folder: Path, calibration: tuple[float, float, float] = (1, 0, 0)) -> Model:
    """Changes `network`, so that it can no longer be trained."""
    folder.mkdir(parents=True, exist_ok=True)
    write_trainable(network.cpu(), folder / "detector.safetensors")
    write_boxes(network, folder)
    terrain = TerrainFacts(
        radius_m=RADIUS_M, normalisation="asinh of the relief, and of its detail at 4 and 1.4 m", classes=CLASSES
    )
    facts = ModelFacts(version=version_of("terrain", folder), terrain=terrain, knows_pottery=False)
    model = Model(folder, facts.model_copy(update={"calibration": calibration}))
    model.save_facts()
    return model


def calibrated(model: Model, dtms: Sequence[Pixels], seed: int, scenes: int) -> Model:
    """Fits confidence to the share of round proposals that are true, in scenes that were not trained on."""
    detector, grid, rows = TerrainDetector(model, 0.05), Grid(0, 0, SceneBatches.side_m, SceneBatches.side_m), []
    for number in range(scenes):
        scene = random_scene(Chance(f"{seed}/calibration/{number}"), dtms, grid.width)
        found = [seen for seen in joined(detector.sight(scene.relief_m, grid)) if seen.kind != FIELD]
        true = [circle(x, -y, radius_m) for _, x, y, radius_m in scene.rounds]
        partners = one_to_one(same_places([seen.shape for seen in found], true))
        rows += [(special.logit(seen.confidence), 0, 1, index in partners) for index, seen in enumerate(found)]
    table = np.array(rows, float).reshape(-1, 4)
    slope, _, constant = logistic_fit(table[:, :3], table[:, 3]).round(3).tolist()
    model = Model(
        model.folder, model.facts.model_copy(update={"calibration": (slope, 0, round(constant - math.log(_RARER), 3))})
    )
    model.save_facts()
    return model


def trained(dtms: Sequence[Pixels], seed: int, steps: int, folder: Path) -> Model:
    """From nothing. Resumes from the checkpoint in `folder`."""
    torch.manual_seed(seed)
    network, checkpoint = new_network(), folder / "checkpoints" / "detector.pt"
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    fit(network, TerrainLoss(network), detector_optimizers(network), SceneBatches(dtms, seed, 8), steps, checkpoint)
    return calibrated(packed(network, folder), dtms, seed, min(steps, _CALIBRATION_SCENES))


def retrained(start: Model, chips: Sequence[Chip], steps: int, folder: Path) -> Model:
    torch.manual_seed(0)
    network = new_network()
    network.load_state_dict(load_file(start.folder / "detector.safetensors"))
    optimizers, batches = detector_optimizers(network, 1.5e-3), _ChipBatches(chips, 0)
    with tempfile.TemporaryDirectory() as scratch:
        fit(network, TerrainLoss(network), optimizers, batches, steps, Path(scratch) / "detector.pt", settled=True)
    return packed(network, folder, start.facts.calibration)
