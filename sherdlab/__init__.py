"""Pottery drawings from printed plates to a catalogue. Import from here only: all else may change."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sherdlab.workflows.annotating import Review, annotate
    from sherdlab.workflows.evaluating import Evaluation, evaluate
    from sherdlab.workflows.exporting import export
    from sherdlab.workflows.importing import Merge, import_table
    from sherdlab.workflows.report import Report
    from sherdlab.workflows.running import run
    from sherdlab_core.errors import SherdlabError
    from sherdlab_core.merging import Change
    from sherdlab_core.records import Skipped

__all__ = [
    "Change",
    "Evaluation",
    "Merge",
    "Report",
    "Review",
    "SherdlabError",
    "Skipped",
    "annotate",
    "evaluate",
    "export",
    "import_table",
    "run",
]
__version__ = "0.1.0"
# Loaded on first use, so that `sherdlab --help` need not wait for OpenCV.
_HOMES = {
    "sherdlab.workflows.annotating": ("Review", "annotate"),
    "sherdlab.workflows.evaluating": ("Evaluation", "evaluate"),
    "sherdlab.workflows.exporting": ("export",),
    "sherdlab.workflows.importing": ("Merge", "import_table"),
    "sherdlab.workflows.report": ("Report",),
    "sherdlab.workflows.running": ("run",),
    "sherdlab_core.errors": ("SherdlabError",),
    "sherdlab_core.merging": ("Change",),
    "sherdlab_core.records": ("Skipped",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'sherdlab' has no attribute {name!r}")
