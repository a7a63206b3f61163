"""How the shipped pottery models are made."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn
from torch.optim import AdamW, Optimizer
from ultralytics.nn.tasks import SegmentationModel

from training.fit import DEVICE, fit
from training.generator.library import Library
from training.muon import Muon
from training.networks import Classifier, ClassifierLoss, DetectorLoss, new_detector
from training.samples import CropBatches, PlateBatches


@dataclass(frozen=True, slots=True)
class Run:
    library: Library
    seed: int
    checkpoints: Path


def _placed(model: nn.Module) -> None:
    model.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]


def detector_optimizers(model: nn.Module, rate: float = 3e-3) -> list[Optimizer]:
    """Also moves the model to where it will train."""
    _placed(model)
    # Muon learns from nothing in far fewer steps than AdamW, but suits only the hidden layers' kernels.
    hidden = {name for name, value in model.named_parameters() if name.endswith(".conv.weight") and value.shape[1] > 1}
    learning = {name: value for name, value in model.named_parameters() if value.requires_grad}
    return [
        Muon([value for name, value in learning.items() if name in hidden], lr=rate, weight_decay=0.05),
        AdamW([value for name, value in learning.items() if name not in hidden], lr=rate, weight_decay=0),
    ]


def classifier_optimizers(model: Classifier, rate: float = 8e-4) -> list[Optimizer]:
    _placed(model)
    return [AdamW(model.parameters(), lr=rate, weight_decay=0.02)]


def trained_detector(run: Run, steps: int, batch: int) -> SegmentationModel:
    torch.manual_seed(run.seed)
    model = new_detector()
    optimizers, batches = detector_optimizers(model), PlateBatches(run.library, run.seed, batch)
    fit(model, DetectorLoss(model), optimizers, batches, steps, run.checkpoints / "detector.pt")
    return model


def trained_classifier(run: Run, steps: int, batch: int, pretrained: bool) -> Classifier:
    torch.manual_seed(run.seed)
    checkpoint = run.checkpoints / "classifier.pt"
    model = Classifier(pretrained and not checkpoint.exists())
    optimizers, batches = classifier_optimizers(model), CropBatches(run.library, run.seed, batch)
    fit(model, ClassifierLoss(model), optimizers, batches, steps, checkpoint)
    return model
