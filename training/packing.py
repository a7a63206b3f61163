"""Writes trained networks as a model folder, in half precision."""

import hashlib
import io
import warnings
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import onnxslim
import torch
from onnx import helper, numpy_helper
from safetensors.torch import save_file
from torch import nn
from ultralytics.nn.tasks import SegmentationModel

from sherdlab_core.vision.model import FACTS, ModelFacts
from training.networks import Classifier
from training.samples import CROP_PX, HEADS, PAGE_AREA_PX

# How much commoner a class is in books than in training. A class that is not named has 1.
_SHARES = {"BOTTOM": 0.04, "RIGHT": 0.3}


def _halved(graph: onnx.GraphProto) -> None:
    """Store kernels as float16 behind a cast, which the runtime folds away when it loads them."""
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) == 4:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))


def _write_onnx(model: nn.Module, side_px: int, free_axes: dict[int, str], file: Path) -> None:
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.eval(),
            (torch.zeros(1, 1, side_px, side_px),),
            buffer,  # type: ignore[arg-type]
            input_names=["ink"],
            dynamic_axes={"ink": free_axes},
            opset_version=17,
            dynamo=False,
        )
    # Padding and shape arithmetic are folded once here, and not at every start.
    served = onnxslim.slim(onnx.load_from_string(buffer.getvalue()))
    _halved(served.graph)
    onnx.save(served, file)


def pack(detector: SegmentationModel, classifier: Classifier, name: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    detector, classifier = deepcopy(detector).cpu().eval(), deepcopy(classifier).cpu().eval()
    for stem, model in (("detector", detector), ("classifier", classifier)):
        # Batch-norm variances can leave float16's range, and are too few to be worth halving.
        weights = {
            key: (value.half() if value.ndim > 1 else value).contiguous() for key, value in model.state_dict().items()
        }
        save_file(weights, folder / f"{stem}.safetensors")
    head = detector.fuse(verbose=False).model[-1]
    head.export, head.dynamic, head.format = True, True, "onnx"
    _write_onnx(detector, 256, {2: "height", 3: "width"}, folder / "detector.onnx")
    _write_onnx(classifier, CROP_PX, {}, folder / "classifier.onnx")
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(folder.glob("*.onnx"))))
    facts = ModelFacts(
        version=f"{name}-{digest.hexdigest()[:8]}",
        normalisation="(1 - grey / paper) ** 0.6",
        page_area_px=PAGE_AREA_PX,
        crop_px=CROP_PX,
        heads={head: {value: _SHARES.get(value, 1) for value in values} for head, values in HEADS.items()},
    )
    (folder / FACTS).write_text(facts.model_dump_json(indent=2) + "\n", encoding="utf-8")
