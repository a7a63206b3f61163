"""Outlines that were made in another program, as a statement about a page."""

from collections.abc import Sequence
from dataclasses import replace

from sherdlab_core.deriving import leaving_unasked
from sherdlab_core.profiles import Profile
from sherdlab_core.records import Drawing, Statement

AUTHOR = "imported"


def imported(drawings: Sequence[Drawing], profile: Profile) -> Statement:
    """It counts as a deleted annotation does: until somebody submits the page. What it does not say is the model's."""
    said = Statement("annotation", AUTHOR, tuple(drawings), key=AUTHOR, deleted=True)
    return leaving_unasked(said, [*profile.names, "bar"])


def starting_point(history: Sequence[Statement]) -> Statement | None:
    """What the editor shows in place of the model's prediction, on a page that was imported."""
    if not (said := next((said for said in reversed(history) if said.author == AUTHOR), None)):
        return None
    # A region with a score is one whose fields were shown, so that those left as they are do not count as typed.
    return replace(said, drawings=tuple(replace(drawing, confidence=1) for drawing in said.drawings))
