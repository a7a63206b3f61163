"""A model folder: ONNX networks, and the facts needed to feed them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, Self

import onnxruntime
from pydantic import BaseModel, ValidationError

from sherdlab_core.errors import SherdlabError
from sherdlab_core.files import write_atomically

SHIPPED = Path(__file__).with_name("weights")
FACTS = "model.json"
INK_GROUPS = "ink-groups"
"""Stands in for a model until a material has one."""


class DetectorFacts(BaseModel):
    sees: Literal["ink", "grey", "rgb"]
    normalisation: str
    area_px: int
    longest_px: int


class ClassifierFacts(BaseModel):
    sees: Literal["ink", "grey"]
    normalisation: str
    side_px: int
    heads: dict[str, dict[str, float]]
    """For each output in order, its classes in order, each with its share in real books."""


class TerrainFacts(BaseModel):
    radius_m: float
    """Of the local relief that it sees, in cells of 1 m."""
    normalisation: str
    classes: tuple[str, ...]


class ModelFacts(BaseModel):
    version: str
    detector: DetectorFacts | None = None
    classifier: ClassifierFacts | None = None
    terrain: TerrainFacts | None = None
    """In place of a detector and a classifier of drawings."""
    calibration: tuple[float, float, float] = (1, 0, 0)
    """The log odds of a true drawing: weights for the detector's and the classifier's log odds, and a constant."""
    knows_pottery: bool = True
    """Whether retraining should show it generated pottery again."""


@dataclass(frozen=True)
class Model:
    folder: Path
    facts: ModelFacts

    @staticmethod
    def exists(name: str | Path) -> bool:
        return (SHIPPED / name / FACTS).is_file()

    @classmethod
    def named(cls, name: str | Path) -> Self:
        """`name` is that of a shipped model, or an absolute path."""
        if not cls.exists(name):
            raise SherdlabError(f"The model {name} is neither a shipped one nor a folder that holds {FACTS}.")
        try:
            return cls(SHIPPED / name, ModelFacts.model_validate_json((SHIPPED / name / FACTS).read_bytes()))
        except ValidationError as error:
            raise SherdlabError(f"The {FACTS} of the model {name} is damaged: {error}") from error

    def save_facts(self) -> None:
        write_atomically(self.folder / FACTS, f"{self.facts.model_dump_json(indent=2)}\n".encode())

    def session(self, network: str) -> onnxruntime.InferenceSession:
        return session(self.folder / f"{network}.onnx", self.facts.version)


@cache
def session(file: Path, version: str = "") -> onnxruntime.InferenceSession:
    """Loaded once a process for each `version` of the file, and safe to call from several threads."""
    options = onnxruntime.SessionOptions()
    # Pages run side by side, which uses cores better than threads within one small network.
    options.intra_op_num_threads = 1
    usable = onnxruntime.get_available_providers()
    providers = [name for name in ("CUDAExecutionProvider", "CPUExecutionProvider") if name in usable]
    try:
        return onnxruntime.InferenceSession(file, options, providers)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise SherdlabError(f"The network {file} cannot be loaded: {error}") from error
