"""Gives drawings ids that outlast edits, deletions and new models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sherdlab_core.geometry import overlap
from sherdlab_core.records import Drawing, Outline

_SAME_DRAWING_OVERLAP = 0.6


@dataclass(frozen=True)
class Known:
    """All that a page has ever held."""

    outlines: dict[str, Outline]
    """The last outline of each id, deleted or not."""
    regions: dict[str, str]
    """The id given to each region that an editor named."""


def identify(page_id: str, drawings: Sequence[Drawing], known: Known) -> tuple[Drawing, ...]:
    """Each drawing keeps its id, or inherits one by overlap, or takes the page's next number."""
    ids: dict[int, str] = {}
    for index, drawing in enumerate(drawings):
        if drawing.id in known.outlines and drawing.id not in ids.values():
            ids[index] = drawing.id
    for index, drawing in enumerate(drawings):
        earlier = known.regions.get(drawing.id or "")
        if index not in ids and earlier and earlier not in ids.values():
            ids[index] = earlier
    pairs = [
        (overlap(drawing.outline, outline), index, candidate)
        for index, drawing in enumerate(drawings)
        if index not in ids
        for candidate, outline in known.outlines.items()
    ]
    for share, index, candidate in sorted(pairs, reverse=True):
        if share >= _SAME_DRAWING_OVERLAP and index not in ids and candidate not in ids.values():
            ids[index] = candidate
    fresh = (index for index in range(len(drawings)) if index not in ids)
    ids |= {index: f"{page_id}-{counter}" for counter, index in enumerate(fresh, len(known.outlines) + 1)}
    return tuple(replace(drawing, id=ids[index]) for index, drawing in enumerate(drawings))


def counter_of(drawing: Drawing) -> int:
    return int(str(drawing.id).rpartition("-")[2])
