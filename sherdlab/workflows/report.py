"""What a job did."""

from dataclasses import dataclass
from pathlib import Path

from converters.buckets import BucketPath
from sherdlab_core.records import Skipped


@dataclass(frozen=True, slots=True)
class Report:
    out: Path | BucketPath
    pages: int
    drawings: int
    doubts: int
    """The rows of issues.csv."""
    skipped: tuple[Skipped, ...] = ()
    """Files, pages and tasks that could not be used, each with its cause."""
    kept: tuple[Path | BucketPath, ...] = ()
    """The new names of your own files that stood where the export writes."""
    waiting: int = 0
    """Pages that were left out because too few people have submitted them."""
    disputed: int = 0
    """Pages that were left out until an expert has settled them."""
    filtered: int = 0
    """Drawings that the filters left out."""
    unscaled: int = 0
    """Drawings that stand apart in a PDF at a true scale, because theirs is unknown."""
    workspace: Path | None = None
    """Of a run into a bucket: where on this machine it lies."""
