"""Writes trained networks as a model folder, with a copy to serve and a copy to train further."""

import hashlib
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path

from safetensors.torch import save
from torch import nn
from ultralytics.nn.tasks import SegmentationModel

from sherdlab_core.files import write_atomically
from sherdlab_core.vision.model import ClassifierFacts, DetectorFacts, Model, ModelFacts
from training.networks import Classifier
from training.samples import CROP_PX, PAGE_AREA_PX
from training.serving_copy import write_classifier, write_detector

# How much commoner a class is in books than in training. A class that is not named has 1.
_SHARES = {"BOTTOM": 0.04, "RIGHT": 0.3}
_NORMALISATION = "(1 - grey / paper) ** 0.6"


def with_shares(heads: Mapping[str, Sequence[str]]) -> dict[str, dict[str, float]]:
    return {head: {value: _SHARES.get(value, 1) for value in values} for head, values in heads.items()}


def write_trainable(model: nn.Module, file: Path) -> None:
    # Batch-norm variances can leave float16's range, and are too few to be worth halving.
    weights = {
        key: (value.half() if value.ndim > 1 else value).contiguous() for key, value in model.state_dict().items()
    }
    write_atomically(file, save(weights))


def version_of(name: str, folder: Path) -> str:
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(folder.glob("*.onnx"))))
    return f"{name}-{digest.hexdigest()[:8]}"


def pack(detector: SegmentationModel, classifier: Classifier, name: str, folder: Path) -> Model:
    """The model is not yet calibrated, and its facts are not yet saved."""
    folder.mkdir(parents=True, exist_ok=True)
    detector, classifier = deepcopy(detector).cpu().eval(), deepcopy(classifier).cpu().eval()
    for stem, model in (("detector", detector), ("classifier", classifier)):
        write_trainable(model, folder / f"{stem}.safetensors")
    write_detector(detector, 1, folder)
    write_classifier(classifier, CROP_PX, folder)
    facts = ModelFacts(
        version=version_of(name, folder),
        detector=DetectorFacts(sees="ink", normalisation=_NORMALISATION, area_px=PAGE_AREA_PX, longest_px=1280),
        classifier=ClassifierFacts(
            sees="ink", normalisation=_NORMALISATION, side_px=CROP_PX, heads=with_shares(classifier.classes)
        ),
    )
    return Model(folder, facts)
