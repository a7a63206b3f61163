"""Gets a task's image from the places that the backend was configured with, and from no other."""

import base64
import io
import re
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import unquote

import requests

from converters.buckets import BucketPath
from converters.images import ImageFile
from converters.label_studio.tasks import page_id_in
from converters.rendering import Rendering
from ml_backend.client import Studio, StudioError
from sherdlab_core.errors import UnreadableError
from sherdlab_core.records import Page
from sherdlab_core.workspace import Workspace

LARGEST_BYTES = 200 * 2**20
_CHUNK_BYTES = 2**20
_SERVED_BY_STUDIO = re.compile(
    r"(?:https?:/|(?=/))[^?]*?(/(?:data/upload/|data/local-files/?\?d=|storage-data/uploaded/\?filepath=).*)"
)
_IN_A_STORE = re.compile(r"(s3|gs|azure-blob)://")


def _within_limit(size: int) -> None:
    if size > LARGEST_BYTES:
        raise UnreadableError(f"its image is over the limit of {LARGEST_BYTES // 2**20} MB")


def _gathered(chunks: Iterable[bytes], declared_bytes: int) -> bytes:
    _within_limit(declared_bytes)
    content = bytearray()
    for chunk in chunks:
        content += chunk
        _within_limit(len(content))
    return bytes(content)


def rendered(content: bytes) -> Rendering:
    with closing(ImageFile(io.BytesIO(content), as_in_a_browser=True)) as file:
        return file.render(1)


@dataclass(frozen=True)
class ImageSources:
    workspace: Workspace | None = None
    studio: Studio | None = None
    buckets: Collection[str] = ()

    def page_for(self, url: str) -> Page | None:
        if self.workspace is None:
            return None
        page = self.workspace.page(page_id_in(url) or "")
        return page or self.workspace.page(self.workspace.uploaded_as(url) or "")

    def fetch(self, url: str, task_id: object = None) -> bytes:
        if (stored := BucketPath.of(url)) and stored.bucket in self.buckets:
            _within_limit((stored.head() or {}).get("ContentLength", 0))
            if (content := stored.read()) is None:
                raise UnreadableError(f"its image {stored} does not exist")
            return content
        if self.studio is None:
            raise UnreadableError(
                "its image is not in the workspace, and the backend was given neither its bucket (--bucket) "
                "nor a Label Studio (--url)"
            )
        is_in_a_store = bool(_IN_A_STORE.match(url)) and isinstance(task_id, int)
        if is_in_a_store:
            path = f"/tasks/{task_id}/resolve/?fileuri={base64.urlsafe_b64encode(url.encode()).decode()}"
        else:
            # Label Studio may know itself by another name than the one by which we reach it.
            path = (_SERVED_BY_STUDIO.fullmatch(url) or ["", ""])[1]
            if not path or ".." in re.split(r"[/\\=]", unquote(path)):
                raise UnreadableError("its image is not a file of the Label Studio that the backend was given")
        try:
            with self.studio.request("GET", path, stream=True, may_refer=is_in_a_store) as response:
                return _gathered(response.iter_content(_CHUNK_BYTES), int(response.headers.get("Content-Length", 0)))
        except (StudioError, requests.RequestException) as error:
            cause = error if isinstance(error, StudioError) else "the transfer broke off"
            raise UnreadableError(f"its image cannot be fetched: {cause}") from error
