"""Lets `s3://` stand where a workflow takes a path. The work itself is done on copies on this machine."""

import hashlib
import inspect
import re
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from platformdirs import user_data_path

from converters.buckets import BucketPath
from sherdlab.workflows.progress import progress_bar
from sherdlab_core.errors import SherdlabError
from sherdlab_core.parallel import in_parallel

P = ParamSpec("P")
R = TypeVar("R")


def _file_name(name: str) -> str:
    return re.sub(r'[<>:"\\|?*\x00-\x1f]', "_", name) if name.strip(".") else "_"


def mirror_of(out: BucketPath, shelf: str = "buckets") -> Path:
    """Where output for a bucket is made. It lasts, since `run` keeps its workspace there."""
    next(out.listing(), None)  # raises now, and not after the work, if the bucket cannot be used
    digest = hashlib.sha256(f"{out.endpoint()[0]} {out.bucket} {out.prefix}".encode()).hexdigest()[:12]
    (parent := user_data_path("sherdlab") / shelf / digest).mkdir(parents=True, exist_ok=True)
    return parent / _file_name(out.name or out.bucket)


def uploaded(result: R, mirror: Path, out: BucketPath, kind: str) -> R:
    """`result` as it is once the output is in the bucket."""
    from exporters.uploading import upload_file, upload_folder  # slow to import

    with progress_bar(f"Uploading to {out}", None):
        kept = upload_folder(mirror, out, kind) if mirror.is_dir() else [upload_file(mirror, out)] * mirror.exists()
    record: Any = result
    changes = {"out": out, "kept": tuple(filter(None, kept))}
    known = {name: value for name, value in changes.items() if name in getattr(record, "__dataclass_fields__", ())}
    return replace(record, **known) if known else result


def _download(entry: BucketPath, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as copy:
        entry.download(copy)


def _fetched(value: object, stack: ExitStack | None) -> object:
    """The copy lasts as long as `stack`, or with none for good."""
    if not isinstance(value, str | PathLike):
        return [_fetched(entry, stack) for entry in value] if isinstance(value, Iterable) else value
    if not (source := BucketPath.of(value)):
        return value
    if stack is None:
        copy = mirror_of(source, "inputs")
    else:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / _file_name(source.name or source.bucket)
    if source.head():
        _download(source, copy)
        return copy
    entries = [entry for entry in source.listing() if not any(p.startswith(".") for p in entry.parts_within(source))]
    if not entries:
        raise SherdlabError(f"There is nothing at {source}.")
    with progress_bar(f"Fetching {source}", len(entries)) as advance:
        for _ in in_parallel(lambda e: _download(e, copy.joinpath(*map(_file_name, e.parts_within(source)))), entries):
            advance()
    return copy


def with_buckets(*reads: str, lasting: bool = False) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """For a workflow whose parameters `reads` name files or folders, and whose `out`, if it has one, is its output.

    With `lasting`, the copies of what it reads stay, since its workspace goes on using them.
    """

    def decorate(workflow: Callable[P, R]) -> Callable[P, R]:
        @wraps(workflow)
        def mirrored(*arguments: P.args, **options: P.kwargs) -> R:
            call = inspect.signature(workflow).bind(*arguments, **options)
            out = BucketPath.of(call.arguments.get("out") or "")
            mirror = mirror_of(out) if out else None
            with ExitStack() as stack:
                call.arguments |= {
                    name: _fetched(call.arguments[name], None if lasting else stack)
                    for name in reads
                    if name in call.arguments
                }
                call.arguments |= {"out": mirror} if mirror else {}
                result = workflow(*call.args, **call.kwargs)
            return uploaded(result, mirror, out, workflow.__name__) if out and mirror else result

        return mirrored

    return decorate
