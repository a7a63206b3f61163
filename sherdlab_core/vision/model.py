"""A model folder: two ONNX networks, and the facts needed to feed them."""

from functools import cache
from pathlib import Path

import onnxruntime
from pydantic import BaseModel

from sherdlab_core.errors import SherdlabError

SHIPPED = Path(__file__).with_name("weights")
FACTS = "model.json"


class ModelFacts(BaseModel):
    version: str
    normalisation: str
    page_area_px: int
    crop_px: int
    heads: dict[str, dict[str, float]]
    """For each output in order, its classes in order, each with its share in real books."""


def model_folder(name: str) -> Path:
    folder = SHIPPED / name
    if not (folder / FACTS).is_file():
        raise SherdlabError(f"The model {name!r} is neither a shipped one nor a folder that holds {FACTS}.")
    return folder


def facts_of(folder: Path) -> ModelFacts:
    return ModelFacts.model_validate_json((folder / FACTS).read_bytes())


@cache
def session(file: Path) -> onnxruntime.InferenceSession:
    """Loaded once a process, and safe to call from several threads."""
    options = onnxruntime.SessionOptions()
    # Pages run side by side, which uses cores better than threads within one small network.
    options.intra_op_num_threads = 1
    usable = onnxruntime.get_available_providers()
    providers = [name for name in ("CUDAExecutionProvider", "CPUExecutionProvider") if name in usable]
    return onnxruntime.InferenceSession(file, options, providers)
