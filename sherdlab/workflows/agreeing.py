"""Consensus on any Label Studio export, with no workspace and no images."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from converters.label_studio.ballots import TaskBallots
from converters.label_studio.tasks import read_export
from sherdlab.workflows.choices import Location
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.progress import progress_bar
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.files import write_atomically
from sherdlab_core.records import Skipped
from sherdlab_core.review.consensus import Consensus
from sherdlab_core.review.tally import Standing

# The other keys of a task count or name its annotators.
_KEPT = ("id", "data", "meta", "predictions", "project", "inner_id", "file_upload", "created_at", "updated_at")


@dataclass(frozen=True, slots=True)
class Agreement:
    out: Path
    tasks: int
    """Those that somebody has submitted."""
    regions: int
    disputed: int
    standings: dict[str, Standing]
    skipped: tuple[Skipped, ...]
    """Tasks that cannot be merged. They are written with no annotation."""


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Millions of small lists, none in a cycle, would keep the collector busy for a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting()
@with_buckets("export")
def consensus(export: Location, out: Location, *, experts: Iterable[str | int] = ()) -> Agreement:
    """Write the tasks of a JSON export to `out`, each with one merged annotation.

    `experts` are the numbers or addresses of those whose annotations win.
    """
    export, out, named = Path(export), Path(out), {str(expert).strip().casefold() for expert in experts}
    if out.exists() and export.exists() and out.samefile(export):
        raise SherdlabError(f"{out} is the export itself, and its votes would be lost. Give another --out.")
    votes, tasks, polls, skipped = Consensus(), [], {}, []
    with progress_bar("Matching regions", None):
        for index, task in enumerate(read_export(export)):
            tasks.append(msgspec.json.encode({key: task[key] for key in _KEPT if key in task}))
            try:
                if (cast := TaskBallots(task, named)).ballots:
                    polls[index] = cast, votes.add(cast.ballots)
            except UnreadableError as error:
                skipped.append(Skipped(f"task {task.get('id', index + 1)}", str(error)))
    if not polls:
        causes = "".join(f"\n  {entry}" for entry in skipped[:10])
        raise SherdlabError(f"{export} holds no submitted annotation to merge.{causes}")
    if absent := named.difference(*(cast.known_as for cast, _ in polls.values())):
        raise SherdlabError(f"Nothing in {export} is by {min(absent)}. Name an expert as its completed_by does.")
    standings, regions, disputed = votes.settle(), 0, 0
    with progress_bar("Merging", len(tasks)) as advance:
        for index, encoded in enumerate(tasks):
            task = msgspec.json.decode(encoded) | {"annotations": []}
            if index in polls:
                cast, page = polls[index]
                outcome = votes.outcome(page)
                summary = {"people": len(cast.ballots), "agreement": outcome.agreement}
                task["meta"] = (task.get("meta") or {}) | {"consensus": summary | {"disputed": bool(outcome.disputes)}}
                task["annotations"] = [{"id": index + 1, "result": list(cast.results(outcome)), "was_cancelled": False}]
                regions, disputed = regions + len(outcome.regions), disputed + bool(outcome.disputes)
            tasks[index] = msgspec.json.encode(task)
            advance()
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, b"[\n" + b",\n".join(tasks) + b"\n]\n")
    return Agreement(out, len(polls), regions, disputed, standings, tuple(skipped))
