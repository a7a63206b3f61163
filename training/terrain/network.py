"""The terrain network, its batches and its loss."""

from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.loss import v8DetectionLoss

from sherdlab_core.arrays import Pixels
from sherdlab_core.terrain.detector import STRIDE
from sherdlab_core.terrain.records import ROUND_CLASSES
from sherdlab_core.terrain.relief import in_bands
from training.generator.chance import Chance
from training.networks import fast_precision
from training.samples import Batch, Batches
from training.terrain.scenes import Scene, random_scene


def new_network() -> DetectionModel:
    model = DetectionModel(str(Path(__file__).with_name("detector.yaml")), ch=3, verbose=False)
    model.args = SimpleNamespace(box=3.0, cls=2.0, dfl=0.7)  # type: ignore[assignment]
    return model


class SceneBatches(Batches):
    side_m = 208

    def __init__(self, dtms: Sequence[Pixels], seed: int, size: int) -> None:
        super().__init__(seed, size)
        self.dtms = dtms

    def scene(self, chance: Chance) -> Scene:
        return random_scene(chance, self.dtms, self.side_m)

    def draw(self, chance: Chance) -> Batch:
        scenes = [self.scene(chance) for _ in range(self.size)]
        rows = [(n, kind, x, y, 2 * r, 2 * r) for n, scene in enumerate(scenes) for kind, x, y, r in scene.rounds]
        table = torch.tensor(rows, dtype=torch.float32).reshape(-1, 6)
        centres = slice(STRIDE // 2, None, STRIDE)
        return {
            "img": torch.from_numpy(np.stack([in_bands(scene.relief_m) for scene in scenes])),
            "field": torch.from_numpy(np.stack([scene.field[centres, centres] for scene in scenes])).flatten(1),
            "known": torch.from_numpy(np.stack([scene.known[:, centres, centres] for scene in scenes])).flatten(2),
            "batch_idx": table[:, 0],
            "cls": table[:, 1],
            "bboxes": table[:, 2:] / self.side_m,
        }


class TerrainLoss:
    """Ultralytics' losses for round things. A field has no box, so each cell says whether it lies in one."""

    def __init__(self, model: DetectionModel) -> None:
        self.model, self.boxes = model, v8DetectionLoss(model)
        self.boxes.nc = self.boxes.assigner.num_classes = len(ROUND_CLASSES)

    def __call__(self, batch: Batch) -> Tensor:
        with fast_precision(batch["img"]):
            raw = self.model(batch["img"])
        scores, known = raw["scores"].float(), batch["known"]
        rounds = {"boxes": raw["boxes"].float(), "scores": scores[:, :-1], "feats": raw["feats"]}
        self.boxes.class_weights = known[:, :-1].transpose(1, 2)
        _, losses, _ = self.boxes.get_assigned_targets_and_loss(rounds, batch)
        field = functional.binary_cross_entropy_with_logits(scores[:, -1], batch["field"].float(), known[:, -1])
        return torch.cat([losses, 4 * field[None]])
