"""Turns a torch network into the ONNX file that is served, in half precision."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxslim
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from ultralytics.nn.tasks import DetectionModel, SegmentationModel


def _halved(graph: onnx.GraphProto) -> None:
    """Store kernels as float16 behind a cast, which the runtime folds away when it loads them."""
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) == 4:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))


def _write(model: nn.Module, example: Tensor, free_axes: dict[int, str], file: Path) -> None:
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.eval(),
            (example,),
            buffer,  # type: ignore[arg-type]
            input_names=["image"],
            dynamic_axes={"image": free_axes},
            opset_version=17,
            dynamo=False,
        )
    # Padding and shape arithmetic are folded once here, and not at every start.
    served = onnxslim.slim(onnx.load_from_string(buffer.getvalue()))
    _halved(served.graph)
    onnx.save(served, file)


def _exportable(yolo: Any) -> Any:
    yolo.eval().fuse(verbose=False)
    head = yolo.model[-1]
    head.export, head.dynamic, head.format = True, True, "onnx"
    return yolo


class _OneClass(nn.Module):
    """Any YOLO-seg, as one table: centre, size, the best class's score, and mask coefficients."""

    def __init__(self, yolo: SegmentationModel) -> None:
        super().__init__()
        self.yolo = _exportable(yolo)
        head = self.yolo.model[-1]
        self._classes, self._end_to_end = int(head.nc), bool(head.end2end)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        table, prototypes = self.yolo(image)
        if self._end_to_end:  # rows of corners, score, class and coefficients
            table = table.transpose(1, 2)
            parts = [(table[:, :2] + table[:, 2:4]) / 2, table[:, 2:4] - table[:, :2], table[:, 4:5], table[:, 6:]]
        else:
            end = 4 + self._classes
            parts = [table[:, :4], table[:, 4:end].amax(1, keepdim=True), table[:, end:]]
        return torch.cat(parts, 1), prototypes


def write_detector(yolo: SegmentationModel, channels: int, folder: Path) -> None:
    """Changes `yolo`, so that it can no longer be trained."""
    _write(_OneClass(yolo), torch.zeros(1, channels, 256, 256), {2: "height", 3: "width"}, folder / "detector.onnx")


def write_boxes(yolo: DetectionModel, folder: Path) -> None:
    """A YOLO without masks, with its own table: centre, size and each class's score. Changes `yolo` likewise."""
    _write(_exportable(yolo), torch.zeros(1, 3, 256, 256), {2: "height", 3: "width"}, folder / "detector.onnx")


def write_classifier(classifier: nn.Module, side_px: int, folder: Path) -> None:
    _write(classifier, torch.zeros(1, 1, side_px, side_px), {}, folder / "classifier.onnx")
