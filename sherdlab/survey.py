"""LiDAR prospection: `from sherdlab import survey`. It needs the survey extra."""

from importlib import import_module
from typing import TYPE_CHECKING

from sherdlab_core.extras import require_extra

if TYPE_CHECKING:
    from sherdlab.workflows.survey.finding import consensus, detect, report
    from sherdlab.workflows.survey.outputs import Written
    from sherdlab.workflows.survey.scanning import relief
    from sherdlab.workflows.survey.teaching import Trial, evaluate, train, train_on_set, training_set
    from sherdlab.workflows.survey.validating import Returned, form, import_forms
    from sherdlab.workflows.survey.volunteering import annotate
    from sherdlab_core.terrain.chips import Score

__all__ = [
    "Returned",
    "Score",
    "Trial",
    "Written",
    "annotate",
    "consensus",
    "detect",
    "evaluate",
    "form",
    "import_forms",
    "relief",
    "report",
    "train",
    "train_on_set",
    "training_set",
]
# Loaded on first use, as in the package above.
_HOMES = {
    "sherdlab.workflows.survey.finding": ("consensus", "detect", "report"),
    "sherdlab.workflows.survey.outputs": ("Written",),
    "sherdlab.workflows.survey.scanning": ("relief",),
    "sherdlab.workflows.survey.teaching": ("Trial", "evaluate", "train", "train_on_set", "training_set"),
    "sherdlab.workflows.survey.validating": ("Returned", "form", "import_forms"),
    "sherdlab.workflows.survey.volunteering": ("annotate",),
    "sherdlab_core.terrain.chips": ("Score",),
}


def __getattr__(name: str) -> object:
    if not (home := next((module for module, names in _HOMES.items() if name in names), None)):
        raise AttributeError(f"module 'sherdlab.survey' has no attribute {name!r}")
    require_extra("survey", "A survey")
    return getattr(import_module(home), name)
