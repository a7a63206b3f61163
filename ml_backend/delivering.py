"""Puts page images where a project's editor can load them."""

import os
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import urlsplit

from converters.buckets import BucketPath
from converters.label_studio.tasks import PAGES_IN_A_BUCKET, UPLOADED_PAGE, local_url
from ml_backend.client import StudioError
from ml_backend.project import IMAGES, Project
from sherdlab_core.errors import SherdlabError
from sherdlab_core.parallel import in_parallel
from sherdlab_core.profiles import load_profile
from sherdlab_core.records import Page
from sherdlab_core.workspace import Workspace


class Courier:
    """To the workspace's bucket if it has one. Else its own Label Studio reads them from the disk, and another
    gets them as uploads."""

    def __init__(self, workspace: Workspace, project: Project) -> None:
        self._workspace, self._project = workspace, project
        self._bucket, self._is_registered = BucketPath.of(workspace.setting("images") or ""), False

    def deliver(self, pages: Sequence[Page]) -> list[str]:
        """Returns their URLs."""
        if bucket := self._bucket:
            urls = list(in_parallel(lambda page: self._store(bucket, page), pages))
            if urls and not self._is_registered:  # only now: Label Studio refuses an empty folder
                self._register(bucket)
            return urls
        return list(map(self._upload if self._workspace.setting("server") else local_url, pages))

    def _store(self, bucket: BucketPath, page: Page) -> str:
        stored = bucket / f"{PAGES_IN_A_BUCKET}/{page.id}.png"
        # The name comes from the content, so what is there is right.
        if not stored.head():
            with self._workspace.image_path(page).open("rb") as image:
                stored.write(image, ContentType="image/png")
        return str(stored)

    def _register(self, bucket: BucketPath) -> None:
        endpoint, region = bucket.endpoint()
        # Streamed through Label Studio, so that the bucket needs no CORS rules and browsers need not reach it.
        storage = {"bucket": bucket.bucket, "prefix": bucket.prefix + PAGES_IN_A_BUCKET, "presign": False}
        storage |= {"s3_endpoint": endpoint, "region_name": region}
        # Our own keys may open far more than these images, so they are never handed over.
        if secret := os.environ.get("SHERDLAB_STORAGE_SECRET"):
            storage |= {"aws_access_key_id": os.environ.get("SHERDLAB_STORAGE_KEY_ID"), "aws_secret_access_key": secret}
        try:
            self._project.register("s3", storage)
        except StudioError as error:
            if not error.status:
                raise
            raise SherdlabError(
                f"Label Studio cannot read {bucket}. If it has no keys of its own, set SHERDLAB_STORAGE_KEY_ID and "
                f"SHERDLAB_STORAGE_SECRET to a pair that may read there. {error}"
            ) from error
        self._is_registered = True

    @cached_property
    def _holder(self) -> Project:
        """Label Studio takes no upload into a project that shows more than one thing."""
        if not self._project.dialect.other_keys:
            return self._project
        title = f"Images for project {self._project.id}"
        return Project.prepare(self._project.studio, self._workspace, IMAGES, load_profile(), title)

    def _upload(self, page: Page) -> str:
        studio, name = self._project.studio, f"{UPLOADED_PAGE}{page.id}.png"
        with self._workspace.image_path(page).open("rb") as image:
            path = f"{self._holder.path}/import?commit_to_project=false"
            (upload,) = studio.request("POST", path, files={name: (name, image)}).json()["file_upload_ids"]
        return f"{urlsplit(studio.url).path}/data/{studio.get(f'/api/import/file-upload/{upload}')['file']}"
