"""Where a survey's files go, and what a step reports."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from exporters.publishing import publish, staging
from sherdlab.workflows.choices import Location
from sherdlab_core.errors import SherdlabError
from sherdlab_core.records import Skipped


@dataclass(frozen=True, slots=True)
class Written:
    out: Path
    area_km2: float
    counts: dict[str, int] = field(default_factory=dict)
    """What it holds, by class."""
    skipped: tuple[Skipped, ...] = ()
    kept: tuple[Path, ...] = ()
    """The new names of files that stood in the way and were yours, or that you had changed."""


def ending_in(out: Location, *suffixes: str) -> Path:
    if Path(out).suffix.casefold() not in suffixes:
        raise SherdlabError(f"The name {out} must end in {' or '.join(suffixes)}.")
    return Path(out)


def write_folder(out: Path, name: str, write: Callable[[Path], object]) -> tuple[Path, ...]:
    """`write` fills an empty folder, whose files then move to `out`. Returns what `Written` calls `kept`."""
    with staging(out) as stage:
        write(stage)
        return tuple(publish(stage, out, f".sherdlab-{name}.json"))


def write_file(out: Path, write: Callable[[Path], object]) -> tuple[Path, ...]:
    return write_folder(out.parent, out.name, lambda stage: write(stage / out.name))
