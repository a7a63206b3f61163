"""How far a workspace has come. It names no address, so that it can be shared."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import get_args

from sherdlab_core import versions
from sherdlab_core.records import State
from sherdlab_core.review.tally import RELIABLE
from sherdlab_core.versions import Training
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Annotator:
    name: str
    pages: int
    seconds_a_page: float | None
    """The median."""
    reliability: float | None
    """`None` for an expert, and for somebody whose pages nobody else has seen and who has given no cause for doubt."""
    is_expert: bool

    @property
    def remark(self) -> str:
        if self.is_expert or self.reliability is None:
            return "expert" if self.is_expert else "not yet compared"
        return "" if self.reliability >= RELIABLE else "unreliable"


@dataclass(frozen=True, slots=True)
class Status:
    pages: dict[str, int]
    """By state: unreviewed, waiting, disputed, accepted."""
    drawings: int
    """On the accepted pages."""
    overlap: int
    agreements: tuple[float, ...]
    """Of each page that several people have submitted."""
    annotators: tuple[Annotator, ...]
    model_version: str
    trainings: tuple[Training, ...]


def _typical(seconds: Sequence[float | None]) -> float | None:
    known = list(filter(None, seconds))
    return round(median(known), 1) if known else None


def status_of(workspace: Workspace, model_version: str) -> Status:
    judgement, team = workspace.judgement(), workspace.team
    verdicts, annotators = judgement.verdicts.values(), []
    for name, seconds in sorted(judgement.seconds.items(), key=lambda entry: (len(entry[0]), entry[0])):
        standing = judgement.standings.get(name)
        is_known = standing and (standing.cases or standing.reliability < RELIABLE)
        reliability = standing.reliability if standing and is_known else None
        annotators.append(Annotator(name, len(seconds), _typical(seconds), reliability, team.is_expert(name)))
    states = Counter(verdict.state for verdict in verdicts)
    return Status(
        pages={state: states[state] for state in get_args(State)},
        drawings=sum(len(verdict.statement.drawings) for verdict in judgement.accepted),
        overlap=team.overlap,
        agreements=tuple(verdict.agreement for verdict in verdicts if verdict.agreement is not None),
        annotators=tuple(annotators),
        model_version=model_version,
        trainings=tuple(versions.trainings(workspace)),
    )
