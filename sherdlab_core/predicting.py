"""Each page is predicted once by each model version."""

from sherdlab_core.arrays import Pixels
from sherdlab_core.records import Page, Statement
from sherdlab_core.vision.finder import Finder
from sherdlab_core.vision.tracing import TracedPage
from sherdlab_core.workspace import Workspace


def predicted(workspace: Workspace, finder: Finder, page: Page, pixels: Pixels | None = None) -> Statement:
    """The stored prediction, made now if there is none. Give `pixels` if they are at hand."""
    if stored := workspace.prediction(page, finder.version):
        return stored
    drawings = [
        found.drawing for found in finder.find(TracedPage(workspace.pixels(page) if pixels is None else pixels))
    ]
    return workspace.record(page, Statement("prediction", finder.version, tuple(drawings)))
