"""The two networks and their losses."""

from pathlib import Path
from types import SimpleNamespace
from typing import cast

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.tasks import SegmentationModel
from ultralytics.utils.loss import v8DetectionLoss

from training.samples import HEADS, UNKNOWN, Batch, Heads

BACKBONE = "tf_efficientnetv2_b0.in1k"
_MASKS_PER_PAGE = 48


def fast_precision(ink: Tensor) -> torch.autocast:
    """bfloat16 where the hardware has it. Elsewhere it is emulated, and far slower than float32."""
    native = torch.cuda.is_bf16_supported(False) if ink.is_cuda else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(ink.device.type, torch.bfloat16, enabled=native)


def new_detector() -> SegmentationModel:
    model = SegmentationModel(str(Path(__file__).with_name("detector.yaml")), ch=1, nc=1, verbose=False)
    model.args = SimpleNamespace(box=7.5, cls=1.0, dfl=1.5)  # type: ignore[assignment]
    return model


class DetectorLoss:
    """Ultralytics' box and class losses, and a mask loss that asks mainly whose each stroke is."""

    def __init__(self, model: SegmentationModel) -> None:
        self.model, self.boxes = model, v8DetectionLoss(model)

    def __call__(self, batch: Batch) -> Tensor:
        with fast_precision(batch["img"]):
            raw = self.model(batch["img"])
        raw |= {name: raw[name].float() for name in ("boxes", "scores", "mask_coefficient", "proto")}
        raw["feats"] = [level.detach().float() for level in raw["feats"]]
        (assigned, drawing_of, boxes, _, _), losses, _ = self.boxes.get_assigned_targets_and_loss(raw, batch)
        height, width = raw["proto"].shape[2:]
        stride = batch["img"].shape[2] / height
        xs, ys = (torch.arange(side, device=boxes.device) + 0.5 for side in (width, height))
        masks = []
        for page, prototypes in enumerate(raw["proto"]):
            anchors = assigned[page].nonzero()[:, 0]
            # A drawing's ten anchors all teach the same mask, so a sample saves most of the time.
            anchors = anchors[torch.randperm(len(anchors))[:_MASKS_PER_PAGE]]
            logits = (raw["mask_coefficient"][page][:, anchors].T @ prototypes.flatten(1)).view(-1, height, width)
            own = batch["owners"][page] == (drawing_of[page, anchors] + 1)[:, None, None]
            x0, y0, x1, y1 = (boxes[page, anchors] / stride).T[:, :, None, None]
            # The margin teaches the mask to refuse the numbers and neighbours just outside its box.
            near = ((xs > x0 - 4) & (xs < x1 + 4)) & ((ys[:, None] > y0 - 4) & (ys[:, None] < y1 + 4))
            weights = near * torch.where(batch["inked"][page], 1.0, 0.1)
            errors = functional.binary_cross_entropy_with_logits(logits, own.float(), weights, reduction="none")
            masks.append(errors.sum((1, 2)) / weights.sum((1, 2)))
        mask_loss = torch.cat(masks)
        return torch.cat([losses, 6 * mask_loss.sum()[None] / max(1, len(mask_loss))])


class Classifier(nn.Module):
    """The paper's three heads on EfficientNetV2, and a fourth that says whether a crop is pottery at all."""

    def __init__(self, pretrained: bool, heads: Heads = HEADS) -> None:
        super().__init__()
        self.classes = heads
        self.backbone = timm.create_model(BACKBONE, pretrained=pretrained, in_chans=1, num_classes=0)
        features = cast(int, self.backbone.num_features)
        self.heads = nn.ModuleList(nn.Linear(features, len(names)) for names in heads.values())

    def forward(self, ink: Tensor) -> tuple[Tensor, ...]:
        # Dark on light, as in the photographs that the backbone knows.
        features = self.backbone(1.5 - 3.5 * ink)
        return tuple(head(features) for head in self.heads)


class ClassifierLoss:
    def __init__(self, model: Classifier) -> None:
        self.model = model

    def __call__(self, batch: Batch) -> Tensor:
        with fast_precision(batch["img"]):
            outputs = self.model(batch["img"])
        losses = [
            functional.cross_entropy(logits.float(), labels, reduction="sum", label_smoothing=0.01)
            / (labels != UNKNOWN).sum().clamp(min=1)
            for logits, labels in zip(outputs, batch["labels"].T, strict=True)
        ]
        return torch.stack(losses)
