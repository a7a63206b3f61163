"""The status of a workspace."""

import logging
from pathlib import Path

from exporters.status_page import status_page
from sherdlab.workflows.choices import Choices, Location
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.studio.pulling import catch_up
from sherdlab_core.errors import SherdlabError
from sherdlab_core.files import write_atomically
from sherdlab_core.review.status import Status, status_of
from sherdlab_core.workspace import Workspace


@with_buckets()
def status(workspace: Location, out: Location | None = None) -> Status:
    """Progress, people and models. With `out`, they are also written there as an HTML page."""
    opened = Workspace(Path(workspace))
    if out and Path(out).suffix.casefold() not in (".html", ".htm"):
        raise SherdlabError(f"The status page needs a name that ends in .html, not {out}.")
    for skipped in catch_up(opened):
        logging.getLogger(__name__).warning("Skipped %s", skipped)
    found = status_of(opened, Choices.of(opened).model_version(opened))
    if out:
        Path(out).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(Path(out), status_page(found).encode())
    return found
