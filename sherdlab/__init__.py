"""Pottery drawings from printed plates to a catalogue. Import from here only: all else may change."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from exporters.layout import Exporting
    from sherdlab.web import home
    from sherdlab.workflows.agreeing import Agreement, consensus
    from sherdlab.workflows.books import books, describe_book
    from sherdlab.workflows.comparing import Neighbour, Parallels, similar
    from sherdlab.workflows.evaluating import Evaluation, evaluate
    from sherdlab.workflows.exporting import export, preview
    from sherdlab.workflows.importing import Merge, import_table
    from sherdlab.workflows.learning import train, use_model
    from sherdlab.workflows.moving_in import Arrival, import_work
    from sherdlab.workflows.overseeing import status
    from sherdlab.workflows.report import Report
    from sherdlab.workflows.running import run
    from sherdlab.workflows.studio.annotating import Review, annotate
    from sherdlab_core.books import Book
    from sherdlab_core.errors import SherdlabError
    from sherdlab_core.merging import Change
    from sherdlab_core.records import Skipped
    from sherdlab_core.review.status import Status
    from sherdlab_core.versions import Training

__all__ = [
    "Agreement",
    "Arrival",
    "Book",
    "Change",
    "Evaluation",
    "Exporting",
    "Merge",
    "Neighbour",
    "Parallels",
    "Report",
    "Review",
    "SherdlabError",
    "Skipped",
    "Status",
    "Training",
    "annotate",
    "books",
    "consensus",
    "describe_book",
    "evaluate",
    "export",
    "home",
    "import_table",
    "import_work",
    "preview",
    "run",
    "similar",
    "status",
    "train",
    "use_model",
]
__version__ = "0.1.0"
# Loaded on first use, so that `sherdlab --help` need not wait for OpenCV.
_HOMES = {
    "sherdlab.web": ("home",),
    "sherdlab.workflows.agreeing": ("Agreement", "consensus"),
    "sherdlab.workflows.studio.annotating": ("Review", "annotate"),
    "sherdlab.workflows.comparing": ("Neighbour", "Parallels", "similar"),
    "sherdlab.workflows.evaluating": ("Evaluation", "evaluate"),
    "sherdlab.workflows.exporting": ("export", "preview"),
    "sherdlab.workflows.books": ("books", "describe_book"),
    "sherdlab_core.books": ("Book",),
    "exporters.layout": ("Exporting",),
    "sherdlab.workflows.importing": ("Merge", "import_table"),
    "sherdlab.workflows.learning": ("train", "use_model"),
    "sherdlab.workflows.moving_in": ("Arrival", "import_work"),
    "sherdlab.workflows.overseeing": ("status",),
    "sherdlab.workflows.report": ("Report",),
    "sherdlab.workflows.running": ("run",),
    "sherdlab_core.errors": ("SherdlabError",),
    "sherdlab_core.merging": ("Change",),
    "sherdlab_core.records": ("Skipped",),
    "sherdlab_core.review.status": ("Status",),
    "sherdlab_core.versions": ("Training",),
}


def __getattr__(name: str) -> object:
    if name in ("finds", "survey"):
        return import_module(f"sherdlab.{name}")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'sherdlab' has no attribute {name!r}")
