"""Hands the jobs to Dask's workers, which need share no disk with this machine or each other."""

import logging
import tempfile
import threading
import uuid
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from distributed import Client, KilledWorker, get_worker
from distributed.comm import CommClosedError

import sherdlab
from converters.buckets import BucketPath
from sherdlab.workflows.ingest.crews import Crew, Failure
from sherdlab.workflows.ingest.jobs import Job
from sherdlab_core.errors import SherdlabError
from sherdlab_core.parallel import read_ahead
from sherdlab_core.profiles import Profile
from sherdlab_core.vision.finder import Finder
from sherdlab_core.vision.model import FACTS, SHIPPED, Model
from sherdlab_core.vision.tuning import Tuning

log = logging.getLogger(__name__)
R = TypeVar("R")
# A worker fetches a whole book for its pages, so it gets several in a row.
_LARGEST_BATCH = 8
_crews: dict[str, Crew] = {}
_unpacking = threading.Lock()


@dataclass(frozen=True)
class _Kit:
    """All that a worker needs besides sherdlab itself. Keys for the store are not in it: workers have their own."""

    profile: Profile
    tuning: Tuning
    models: tuple[str, ...]
    weights: dict[str, dict[str, bytes]]
    """The files of each model that is not shipped."""
    store: BucketPath | None
    versions: tuple[str, str]
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    def unpacked(self) -> Crew:
        folders = {name: Path(tempfile.mkdtemp(dir=get_worker().local_directory)) for name in self.weights}
        for name, files in self.weights.items():
            for file, content in files.items():
                (folders[name] / file).write_bytes(content)
        finder = Finder(self.profile, self.tuning, *(Model.named(folders.get(name, name)) for name in self.models))
        if (theirs := (sherdlab.__version__, finder.version)) != self.versions:
            raise SherdlabError(
                "A worker has sherdlab {} with the model {}, and this machine {} with {}. ".format(
                    *theirs, *self.versions
                )
                + "Install the same on all."
            )
        return Crew(finder, self.store)


def _do_all(kit: _Kit, jobs: Sequence[Job[R]]) -> list[R | Failure]:
    with _unpacking:
        if kit.name not in _crews:
            # Two runs may share the workers. Older ones give their downloads up.
            for name in list(_crews)[:-1]:
                del _crews[name]
            _crews[kit.name] = kit.unpacked()
        crew = _crews[kit.name]
    return [crew.do(job) for job in jobs]


class Cluster(Crew):
    def __init__(self, scheduler: str, finder: Finder, store: BucketPath | None) -> None:
        super().__init__(finder, store)
        try:
            self._client = Client(scheduler, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise SherdlabError(f"No Dask scheduler answers at {scheduler}: {error}") from error
        self._scheduler, models = scheduler, finder.models
        names = [model.folder.name if model.folder.parent == SHIPPED else str(model.folder) for model in models]
        weights = {
            name: {file.name: file.read_bytes() for file in (model.folder / FACTS, *model.folder.glob("*.onnx"))}
            for name, model in zip(names, models, strict=True)
            if model.folder.parent != SHIPPED
        }
        kit = _Kit(finder.profile, finder.tuning, tuple(names), weights, store, (sherdlab.__version__, finder.version))
        # As the result of a task, it travels once to each worker, and outlives the loss of any.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that weights are large
            self._kit = self._client.submit(replace, kit, pure=False)
        if not self._client.nthreads():
            log.warning("Waiting for workers to join %s", scheduler)

    def _submitted(self, jobs: Sequence[Job[R]]) -> Any:
        return self._client.submit(_do_all, self._kit, tuple(jobs), pure=False)

    def map(self, jobs: Iterable[Job[R]], count: int) -> Iterator[R | Failure]:
        threads, remaining = max(4, sum(self._client.nthreads().values())), iter(jobs)
        size = max(1, min(_LARGEST_BATCH, count // (4 * threads)))
        batches = iter(lambda: list(islice(remaining, size)), [])
        for batch, future in read_ahead(((batch, self._submitted(batch)) for batch in batches), 3 * threads):
            yield from self._results(batch, future)

    def _results(self, batch: Sequence[Job[R]], future: Any) -> Iterator[R | Failure]:
        try:
            yield from future.result()
        except KilledWorker:
            if len(batch) == 1:
                yield Failure("every worker that tried it has died, perhaps for lack of memory")
                return
            for job in batch:  # so that only the page that is to blame is left out
                yield from self._results([job], self._submitted([job]))
        except ImportError as error:
            raise SherdlabError(f"Install sherdlab, with its cluster extra, on every worker: {error}") from error
        except (CancelledError, ConnectionError, CommClosedError) as error:
            raise SherdlabError(f"The scheduler at {self._scheduler} has gone. The same command resumes.") from error

    def close(self) -> None:
        self._client.close()
