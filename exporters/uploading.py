"""Copies finished output to a bucket, and touches nothing there that is not ours."""

import hashlib
import io
import itertools
import json
import mimetypes
from pathlib import Path, PurePosixPath

from converters.buckets import BucketPath
from converters.sources import EXPORT_MANIFEST, names_in
from sherdlab_core.parallel import in_parallel

# An object's metadata. Whoever uploads an edited copy drops it, which is how their work is told from ours.
_OURS = "sherdlab-sha256"


def _our_digest(head: dict[str, dict[str, str]]) -> str | None:
    return {name.lower(): value for name, value in head["Metadata"].items()}.get(_OURS)


def upload_file(file: Path, target: BucketPath) -> BucketPath | None:
    """Returns the new name of the user's own object, if one stood in the way."""
    kept = None
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
        if head := target.head():
            if _our_digest(head) == digest:
                return None
            if not _our_digest(head):
                suffix = PurePosixPath(target.key).suffix
                keys = (f"{target.key.removesuffix(suffix)}.kept-{count}{suffix}" for count in itertools.count(1))
                kept = next(place for key in keys if not (place := BucketPath(target.bucket, key)).head())
                target.copy_to(kept)
        content.seek(0)
        kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
        target.write(content, ContentType=kind, Metadata={_OURS: digest})
    return kept


def upload_folder(folder: Path, target: BucketPath, kind: str) -> list[BucketPath]:
    """Also removes what output of the same `kind` has left there and no longer has."""
    files = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    names = sorted(file.as_posix() for file in files if not any(part.startswith(".") for part in file.parts))
    manifest = target / EXPORT_MANIFEST
    before, now = names_in(manifest.read()), dict.fromkeys(names, kind)
    # Both states are on record while objects move, so the next export can finish an interrupted one.
    manifest.write(io.BytesIO(json.dumps(before | now).encode()))
    kept: list[BucketPath] = []
    # Tables go last, so that they never name a crop that is not there yet.
    for group in ([name for name in names if "/" in name], [name for name in names if "/" not in name]):
        kept += filter(None, in_parallel(lambda name: upload_file(folder / name, target / name), group))
    for name in [name for name, earlier in before.items() if earlier == kind and name not in now]:
        if (head := (target / name).head()) and _our_digest(head):
            (target / name).delete()
        del before[name]
    manifest.write(io.BytesIO(json.dumps(before | now).encode()))
    return kept
