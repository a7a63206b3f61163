"""Pottery drawings from printed plates to a catalogue. Import from here only: all else may change."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sherdlab.workflows.annotating import Review, annotate
    from sherdlab.workflows.evaluating import Evaluation, evaluate
    from sherdlab.workflows.exporting import export
    from sherdlab.workflows.report import Report
    from sherdlab.workflows.running import run
    from sherdlab_core.errors import SherdlabError
    from sherdlab_core.records import Skipped

__all__ = ["Evaluation", "Report", "Review", "SherdlabError", "Skipped", "annotate", "evaluate", "export", "run"]
__version__ = "0.1.0"
# Loaded on first use, so that `sherdlab --help` need not wait for OpenCV.
_HOMES = {
    "Evaluation": "sherdlab.workflows.evaluating",
    "evaluate": "sherdlab.workflows.evaluating",
    "Report": "sherdlab.workflows.report",
    "Review": "sherdlab.workflows.annotating",
    "SherdlabError": "sherdlab_core.errors",
    "Skipped": "sherdlab_core.records",
    "annotate": "sherdlab.workflows.annotating",
    "export": "sherdlab.workflows.exporting",
    "run": "sherdlab.workflows.running",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sherdlab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
