"""Who does the jobs. Here: this machine's cores."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter

from converters.buckets import BucketError, BucketPath
from converters.open_files import OpenFiles
from sherdlab.workflows.ingest.jobs import Job
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.parallel import WORKERS, in_parallel
from sherdlab_core.vision.finder import Finder

R = TypeVar("R")


@dataclass(frozen=True, slots=True)
class Failure:
    """Of one job. The others go on."""

    cause: str


@cache
def _coder(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(tuple[kind], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


class Crew:
    def __init__(self, finder: Finder, store: BucketPath | None = None) -> None:
        """Results are kept in `store`, and a job whose result is there is not done again."""
        self.finder, self._store, self._files = finder, store, OpenFiles()

    def map(self, jobs: Iterable[Job[R]], count: int) -> Iterator[R | Failure]:
        """In order. There are about `count` jobs."""
        # Further ahead than there are threads, so that none waits behind a slow page.
        return in_parallel(self.do, jobs, 2 * WORKERS)

    def do(self, job: Job[R]) -> R | Failure:
        key, kind = job.key(self.finder), cast(Any, job.result)
        kept = self._store / f"{key}.json" if self._store and key else None
        try:
            if kept and (stored := kept.read()):
                found: R = _coder(kind).validate_json(stored)[0]
                return found
            result = self._run(job)
            if kept and not isinstance(result, Failure):
                kept.write(io.BytesIO(_coder(kind).dump_json((result,))))
        except BucketError as error:
            raise SherdlabError(f"{error} The same command resumes.") from None
        return result

    def _run(self, job: Job[R]) -> R | Failure:
        try:
            return job.run(self._files, self.finder)
        except UnreadableError as error:
            if isinstance(error, BucketError) and not error.is_of_one_object:
                raise
            return Failure(str(error))

    def close(self) -> None:
        self._files.close()
