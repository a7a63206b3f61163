"""Gets a task's image from the places that the backend was configured with, and from no other."""

import io
import re
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import unquote

import requests

from converters.images import ImageFile
from converters.label_studio.tasks import page_id_in
from converters.rendering import Rendering
from ml_backend.client import Studio, StudioError
from sherdlab_core.errors import UnreadableError
from sherdlab_core.records import Page
from sherdlab_core.workspace import Workspace

LARGEST_BYTES = 200 * 2**20
_CHUNK_BYTES = 2**20
_SERVED_BY_STUDIO = re.compile(r"/(data/upload/|data/local-files/?\?d=|storage-data/uploaded/\?filepath=)")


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
    with closing(ImageFile(io.BytesIO(content))) as file:
        return file.render(1)


@dataclass(frozen=True)
class ImageSources:
    workspace: Workspace | None = None
    studio: Studio | None = None
    buckets: Collection[str] = ()

    def page_for(self, url: str) -> Page | None:
        if self.workspace is None:
            return None
        page_id = page_id_in(url) or self.workspace.uploaded_as(url)
        return self.workspace.page(page_id) if page_id else None

    def fetch(self, url: str) -> bytes:
        if url.startswith("s3://"):
            return self._from_bucket(url)
        if self.studio is None:
            raise UnreadableError(
                "its image is not in the workspace, and the backend was given no Label Studio (--url)"
            )
        path = url.removeprefix(self.studio.url)
        if not _SERVED_BY_STUDIO.match(path) or ".." in re.split(r"[/\\=]", unquote(path)):
            raise UnreadableError("its image is not a file of the Label Studio that the backend was given")
        try:
            with self.studio.request("GET", path, stream=True) as response:
                return _gathered(response.iter_content(_CHUNK_BYTES), int(response.headers.get("Content-Length", 0)))
        except (StudioError, requests.RequestException) as error:
            raise UnreadableError(f"its image cannot be fetched: {error}") from error

    def _from_bucket(self, url: str) -> bytes:
        bucket, _, key = url.removeprefix("s3://").partition("/")
        if bucket not in self.buckets:
            raise UnreadableError(f"its image is in the bucket {bucket!r}, which the backend was not given (--bucket)")
        # Imported here because it takes longer than the rest of the backend.
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            stored = boto3.Session().client("s3").get_object(Bucket=bucket, Key=key)
            with closing(stored["Body"]) as body:
                return _gathered(body.iter_chunks(_CHUNK_BYTES), stored["ContentLength"])
        except (BotoCoreError, ClientError) as error:
            raise UnreadableError(f"its image cannot be fetched: {error}") from error
