"""Finds the page that a task shows. An image that people have added themselves becomes one."""

import io

from converters.label_studio.dialects import Dialect
from converters.label_studio.results import Json
from converters.label_studio.tasks import image_url, uploaded_name
from converters.sources import source_id
from converters.spreads import pages_of
from ml_backend.client import Studio
from ml_backend.images import ImageSources, rendered
from sherdlab.workflows.ingest.jobs import sheet_of
from sherdlab_core.errors import UnreadableError
from sherdlab_core.records import Page
from sherdlab_core.workspace import Workspace


def page_of(task: Json, workspace: Workspace, dialect: Dialect, studio: Studio | None) -> Page:
    url, images = image_url(task, dialect), ImageSources(workspace, studio)
    if page := images.page_for(url):
        return page
    if studio is None:
        raise UnreadableError("its image is not a page of this workspace")
    content = images.fetch(url, task["id"])
    rendering = rendered(content)
    sheet = sheet_of(rendering, source_id(io.BytesIO(content)), uploaded_name(url), 1)
    (page,) = pages_of(sheet, rendering.pixels, split=False)
    if any(known.size_px != page.size_px for known in workspace.pages_of(sheet.id)):
        raise UnreadableError("its image is in the workspace already, split in two or turned")
    workspace.store_pages([page], rendering.pixels)
    workspace.mark_under_review([page])
    workspace.link_upload(url, page)
    return page
