"""Objects in S3, or in any store that speaks its protocol. Endpoint and keys are boto3's usual settings."""

import io
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import IO, Any, Self

from sherdlab_core.errors import UnreadableError

# A `Path` has only one slash after the colon.
_URL = re.compile(r"s3:[/\\]+([^/\\]+)[/\\]?(.*)", re.IGNORECASE | re.DOTALL)
_ATTEMPTS = 5
_REMEDIES = {
    "NoCredentialsError": "no keys are set; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE",
    "NoSuchBucket": "there is no such bucket; for a store other than Amazon's, set AWS_ENDPOINT_URL",
    "EndpointConnectionError": "the store does not answer; check AWS_ENDPOINT_URL and the network",
    "AccessDenied": "these keys are not allowed to do that",
    "403": "these keys are not allowed to do that",
}
_making = threading.Lock()


class BucketError(UnreadableError):
    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.is_absent = code in ("404", "NoSuchKey")
        self.is_of_one_object = self.is_absent or code in ("403", "AccessDenied", "InvalidObjectState")
        """Else the store itself has failed, and the next object would fare no better."""


@cache
def _client(*_settings: object) -> Any:
    # Imported here because it takes longer than all the rest of a short command.
    import boto3
    from botocore.config import Config

    retries = {"mode": "standard", "total_max_attempts": int(os.environ.get("AWS_MAX_ATTEMPTS", _ATTEMPTS))}
    # Many stores other than Amazon's refuse the checksums that boto3 adds unasked.
    checks = {"request_checksum_calculation": "when_required", "response_checksum_validation": "when_required"}
    return boto3.Session().client("s3", config=Config(retries=retries, max_pool_connections=32, **checks))


@dataclass(frozen=True, slots=True)
class BucketPath:
    bucket: str
    key: str
    etag: str = ""
    """Where a listing has given it."""

    @classmethod
    def of(cls, location: "str | os.PathLike[str]") -> Self | None:
        """`None` for a path on this machine."""
        match = _URL.fullmatch(location if isinstance(location, str) else os.fspath(location).replace(os.sep, "/"))
        return cls(match[1], match[2]) if match else None

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"

    def __truediv__(self, name: str) -> "BucketPath":
        return BucketPath(self.bucket, self.prefix + name)

    @property
    def prefix(self) -> str:
        """Of what lies in this folder."""
        return f"{self.key.removesuffix('/')}/" if self.key else ""

    @property
    def name(self) -> str:
        return self.key.rstrip("/").rpartition("/")[2]

    @contextmanager
    def _store(self) -> Iterator[Any]:
        from boto3.exceptions import Boto3Error
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            with _making:
                client = _client(*sorted(item for item in os.environ.items() if item[0].startswith("AWS_")))
            yield client
        except (BotoCoreError, Boto3Error, ClientError, ValueError) as error:
            code = error.response["Error"].get("Code", "") if isinstance(error, ClientError) else type(error).__name__
            raise BucketError(f"Cannot use {self}: {_REMEDIES.get(code, str(error).rstrip('.'))}.", code) from error

    def endpoint(self) -> tuple[str | None, str]:
        """The store's address, unless it is Amazon's, and its region."""
        with self._store() as store:
            url = store.meta.endpoint_url
            return None if url.endswith(".amazonaws.com") else url, store.meta.region_name

    def listing(self) -> Iterator["BucketPath"]:
        """All objects in this folder, at any depth."""
        with self._store() as store:
            for page in store.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=self.prefix):
                found = (entry for entry in page.get("Contents", ()) if not entry["Key"].endswith("/"))
                yield from (replace(self, key=entry["Key"], etag=entry["ETag"].strip('"')) for entry in found)

    def as_listed(self) -> "BucketPath | None":
        """With its etag, if it is an object."""
        head = self.head()
        return replace(self, etag=head["ETag"].strip('"')) if head else None

    def parts_within(self, folder: "BucketPath") -> list[str]:
        return self.key.removeprefix(folder.prefix).split("/")

    def head(self) -> dict[str, Any] | None:
        """`None` if there is no such object."""
        if not self.key or self.key.endswith("/"):
            return None
        try:
            with self._store() as store:
                return dict(store.head_object(Bucket=self.bucket, Key=self.key))
        except BucketError as error:
            if error.is_absent:
                return None
            raise

    def download(self, file: IO[bytes]) -> None:
        """Unlike a plain GET, this also retries a transfer that breaks off."""
        with self._store() as store:
            store.download_fileobj(self.bucket, self.key, file)

    def read(self) -> bytes | None:
        """`None` if there is no such object."""
        content = io.BytesIO()
        try:
            self.download(content)
        except BucketError as error:
            if error.is_absent:
                return None
            raise
        return content.getvalue()

    def write(self, content: IO[bytes], **options: object) -> None:
        with self._store() as store:
            store.upload_fileobj(content, self.bucket, self.key, ExtraArgs=options)

    def copy_to(self, other: "BucketPath") -> None:
        with self._store() as store:
            store.copy({"Bucket": self.bucket, "Key": self.key}, other.bucket, other.key)

    def delete(self) -> None:
        with self._store() as store:
            store.delete_object(Bucket=self.bucket, Key=self.key)
