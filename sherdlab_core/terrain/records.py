"""The records of a survey. Shapes are on the map, in metres."""

from dataclasses import dataclass
from typing import Annotated, Literal

import shapely
from pydantic import PlainSerializer, PlainValidator
from shapely.geometry.base import BaseGeometry

BARROW, KILN, FIELD, OTHER = "barrow", "charcoal_kiln", "celtic_field", "something_else"
ROUND_CLASSES = (BARROW, KILN)
CLASSES = (*ROUND_CLASSES, FIELD)
"""Those that the model knows, in the order of its outputs."""
STEPS = ("desktop", "field", "coring")
"""Of validation. A later one overrules an earlier."""
CONFIRMED, REJECTED, UNCERTAIN = VERDICTS = ("confirmed", "rejected", "uncertain")
Shape = Annotated[BaseGeometry, PlainValidator(shapely.from_wkt), PlainSerializer(lambda shape: shape.wkt)]


@dataclass(frozen=True, slots=True)
class Sighting:
    """Something on the map, with its class."""

    kind: str
    shape: Shape
    confidence: float = 1


@dataclass(frozen=True, slots=True)
class Poll:
    """What the volunteers make of one place."""

    kind: str
    shape: Shape
    votes: int
    agreement: float
    is_found: bool
    """Whether enough people marked it, or an expert."""
    remarks: str = ""


@dataclass(frozen=True, slots=True)
class Site:
    """An entry in a register."""

    name: str
    kind: str | None
    shape: Shape


@dataclass(frozen=True, slots=True)
class Zone:
    name: str
    effect: Literal["exclude", "demote"]
    shape: Shape


@dataclass(frozen=True, slots=True)
class FieldReport:
    """One person's verdict on one object, at one step."""

    object_id: str
    step: str
    verdict: str
    by: str
    on: str
    """The day, as 2025-06-30."""
    observations: dict[str, str]
    """By the form's column."""
    imported_at: str = ""


@dataclass(frozen=True, slots=True)
class Candidate:
    """A possible monument, with all that is known of it."""

    kind: str
    shape: Shape
    id: str = ""
    proposal: Sighting | None = None
    """The model's."""
    poll: Poll | None = None
    viewers: int = 0
    zone: str | None = None
    """That which demotes it."""
    known_as: str | None = None
    reports: tuple[FieldReport, ...] = ()
    status: str = "unchecked"
    """Or a verdict, or `conflict`."""
    step: str | None = None
    """That which gave the status."""

    @property
    def found_by(self) -> str:
        by_crowd = bool(self.poll and self.poll.is_found)
        return ("both" if by_crowd else "model") if self.proposal else "crowd" if by_crowd else "field"

    @property
    def votes(self) -> int:
        return self.poll.votes if self.poll else 0

    @property
    def _weight(self) -> float:
        return 0.5 if self.zone else 1

    @property
    def confidence(self) -> float | None:
        return round(self.proposal.confidence * self._weight, 3) if self.proposal else None

    @property
    def promise(self) -> float:
        """From 0 to 1. Where nobody has looked yet, the crowd's half counts as undecided."""
        agreement = self.poll.agreement if self.poll else 0 if self.viewers else 0.25
        return ((self.confidence or 0) + agreement * self._weight) / 2
