"""A drawing as the exports know it."""

from dataclasses import dataclass

from sherdlab_core.identity import counter_of
from sherdlab_core.records import Drawing, Verdict


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    """With the user's prefix."""
    drawing: Drawing
    verdict: Verdict


def entries_of(verdict: Verdict, prefix: str) -> list[Entry]:
    drawings = sorted(verdict.statement.drawings, key=counter_of)
    return [Entry(f"{prefix}-{drawing.id}" if prefix else str(drawing.id), drawing, verdict) for drawing in drawings]
