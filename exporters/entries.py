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


def prefixed(drawing_id: str, prefix: str) -> str:
    return f"{prefix}-{drawing_id}" if prefix else drawing_id


def entries_of(verdict: Verdict, prefix: str) -> list[Entry]:
    drawings = sorted(verdict.statement.drawings, key=counter_of)
    return [Entry(prefixed(str(drawing.id), prefix), drawing, verdict) for drawing in drawings]
