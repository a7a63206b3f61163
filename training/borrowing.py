"""Turns other people's weights into a model folder. No pickled code in them is run."""

import logging
import pickle
from pathlib import Path
from typing import Literal

import numpy as np
import timm
import torch
from torch import Tensor, nn
from ultralytics.nn.tasks import SegmentationModel, torch_safe_load

from sherdlab_core.errors import SherdlabError
from sherdlab_core.vision.classifier import Classifier
from sherdlab_core.vision.model import ClassifierFacts, DetectorFacts, Model, ModelFacts
from training.generator.chance import Chance
from training.generator.conventions import draw_pottery
from training.generator.pen import Pen
from training.generator.vessels import Hand
from training.packing import with_shares
from training.serving_copy import write_classifier, write_detector

log = logging.getLogger(__name__)
_LENS_SIDE_PX = 224
_PROBES = 16
_LOAD_FAILURES = (pickle.UnpicklingError, RuntimeError, EOFError, TypeError, ValueError, AssertionError, ImportError)


def _unloadable(file: Path, kind: str, error: Exception) -> SherdlabError:
    if isinstance(error, pickle.UnpicklingError) or isinstance(error.__cause__, pickle.UnpicklingError):
        return SherdlabError(f"{file} is not {kind}, or holds more than weights. Code in such a file is never run.")
    return SherdlabError(f"{file} cannot be loaded as {kind}: {str(error).strip().splitlines()[0][:300]}")


def borrow_detector(file: Path, version: str, folder: Path) -> Model:
    """`file` is a checkpoint that Ultralytics has saved. All its classes count as drawings."""
    try:
        # Ultralytics' own allow-list, on top of torch's `weights_only`.
        checkpoint, _ = torch_safe_load(file.absolute(), safe_only=True)
    except _LOAD_FAILURES as error:
        raise _unloadable(file, "an Ultralytics .pt checkpoint", error) from error
    yolo = checkpoint.get("ema") or checkpoint.get("model")
    if not isinstance(yolo, SegmentationModel):
        raise SherdlabError(f"{file} holds no Ultralytics segmentation model. Those have -seg in their names.")
    longest_px = int(np.max((checkpoint.get("train_args") or {}).get("imgsz", 640)))
    channels = next(layer.in_channels for layer in yolo.modules() if isinstance(layer, nn.Conv2d))
    if channels not in (1, 3):
        raise SherdlabError(f"{file} was trained on images of {channels} channels, and a page has one or three.")
    write_detector(yolo.float(), channels, folder)
    sees: Literal["rgb", "grey"] = "rgb" if channels == 3 else "grey"
    facts = DetectorFacts(sees=sees, normalisation=f"{sees} / 255", area_px=longest_px**2, longest_px=longest_px)
    return Model(folder, ModelFacts(version=version, detector=facts))


class LensClassifier(nn.Module):
    """Shaped like PyPotteryLens's state dict. Each head gives one logit."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = timm.create_model("efficientnetv2_rw_s", in_chans=1, num_classes=0)
        self.head1, self.head2, self.head3 = (self._head(1792) for _ in range(3))

    @staticmethod
    def _head(features: int) -> nn.Sequential:
        layers: list[nn.Module] = []
        for before, after in ((features, 512), (512, 256)):
            layers += [nn.Linear(before, after), nn.BatchNorm1d(after), nn.SiLU(), nn.Dropout()]
        return nn.Sequential(*layers, nn.Linear(256, 1))

    def forward(self, grey: Tensor) -> tuple[Tensor, ...]:
        features = self.backbone((grey - 0.485) / 0.229)
        # Beside a zero, a softmax is the sigmoid that the heads were trained with.
        return tuple(nn.functional.pad(head(features), (1, 0)) for head in (self.head1, self.head2, self.head3))


def _lens_model(folder: Path, version: str, sides: tuple[str, str]) -> Model:
    classes = {"type": ("ENT", "FRAG"), "position": ("BOTTOM", "TOP"), "rotation": sides}
    facts = ClassifierFacts(
        sees="grey",
        normalisation="grey / 255",
        side_px=_LENS_SIDE_PX,
        heads=with_shares(classes),
    )
    return Model(folder, ModelFacts(version=version, classifier=facts))


def section_sides(classifier: Classifier) -> tuple[str, str] | None:
    """What the classes called LEFT and RIGHT really mean, seen on drawings whose section side is known."""
    chance, agreeing = Chance("probe"), 0.0
    for _ in range(_PROBES):
        drawing = draw_pottery(chance, Hand(Pen(2), "black", "plain", 0.3), chance.choice(["whole", "fragment"]), 500)
        left, right = (classifier.judge(ink)["rotation"]["LEFT"] for ink in (drawing.ink, drawing.mirrored().ink))
        agreeing += (left > 0.5 > right) - (right > 0.5 > left)
    return None if abs(agreeing) < 0.6 * _PROBES else ("LEFT", "RIGHT") if agreeing > 0 else ("RIGHT", "LEFT")


def borrow_classifier(file: Path, version: str, folder: Path) -> Model:
    """`file` is PyPotteryLens's classifier, or one trained by its script."""
    network = LensClassifier()
    try:
        state = torch.load(file, "cpu", weights_only=True)
        network.load_state_dict(state.get("model_state_dict", state) if isinstance(state, dict) else state)
    except _LOAD_FAILURES as error:
        raise _unloadable(file, "a PyPotteryLens classifier", error) from error
    write_classifier(network, _LENS_SIDE_PX, folder)
    # Its paper, its manual and its code disagree on which side is LEFT, so the weights are asked.
    sides = section_sides(Classifier(_lens_model(folder, version, ("LEFT", "RIGHT"))))
    if sides is None:
        log.warning("%s cannot tell the section's side on test drawings. It will mirror nothing.", file)
    return _lens_model(folder, version, sides or ("UNNAMED_0", "UNNAMED_1"))
