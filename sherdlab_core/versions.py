"""The models that a workspace has trained, and which of them is in use."""

from dataclasses import asdict, dataclass
from pathlib import Path

from sherdlab_core.vision.model import Model
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Training:
    """One retraining, and its trial against the model that was in use."""

    version: str
    parent: str
    lineage: str
    """Tells apart the models that began from different profiles or weights."""
    made_at: str
    trained_pages: int
    validation_pages: int
    validation_drawings: int
    corrections: int
    """What a person would have had to mend on the validation pages."""
    parent_corrections: int
    accepted_pages: int
    seconds: float

    @property
    def promoted(self) -> bool:
        return self.corrections < self.parent_corrections


def models_folder(workspace: Workspace) -> Path:
    return workspace.folder / "models"


def trainings(workspace: Workspace) -> list[Training]:
    """Oldest first."""
    return [Training(**entry) for entry in workspace.setting("trainings") or ()]


def record_training(workspace: Workspace, training: Training) -> None:
    """Also puts a promoted model in use, in the same step. Its folder must be in place."""
    settings: dict[str, object] = {"trainings": [*map(asdict, trainings(workspace)), asdict(training)]}
    workspace.remember_all(settings | ({f"in_use/{training.lineage}": training.version} if training.promoted else {}))


def put_in_use(workspace: Workspace, lineage: str, version: str | None) -> None:
    """`None` goes back to the model from which the lineage began."""
    workspace.remember(f"in_use/{lineage}", version)


def in_use(workspace: Workspace, lineage: str) -> Model | None:
    version = workspace.setting(f"in_use/{lineage}")
    return Model.named(models_folder(workspace) / version) if version else None
