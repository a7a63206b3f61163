"""Decides, for every page of a workspace, what holds and whether it is accepted."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sherdlab_core.records import Doubt, Page, Statement, Verdict
from sherdlab_core.review.ballots import ballot_of, doubts_in, statement_of
from sherdlab_core.review.consensus import Consensus
from sherdlab_core.review.history import latest_revisions, shown_for, submissions
from sherdlab_core.review.marks import Ballot, Outcome
from sherdlab_core.review.tally import RELIABLE, Standing


@dataclass(frozen=True, slots=True)
class Team:
    overlap: int = 1
    """How many people must submit a page."""
    experts: tuple[str, ...] = ()
    """Their addresses, in lower case."""
    members: dict[str, str] = field(default_factory=dict)
    """The address of each author that Label Studio knows."""

    def is_expert(self, author: str) -> bool:
        return self.members.get(author) in self.experts


@dataclass(frozen=True, slots=True)
class Judgement:
    verdicts: dict[Page, Verdict]
    standings: dict[str, Standing]
    """Of everybody but the experts."""
    seconds: dict[str, list[float | None]]
    """For each person, the time that each of their pages took."""

    @property
    def accepted(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts.values() if verdict.accepted]


def _ballots(history: Sequence[Statement], submitted: Sequence[Statement], team: Team) -> list[Ballot]:
    ballots, predictions = [], dict[int, Ballot]()
    for said in submitted:
        shown = shown_for(history, said)
        if shown and id(shown) not in predictions:
            predictions[id(shown)] = ballot_of(shown)
        ballots.append(replace(ballot_of(said, predictions.get(id(shown))), is_expert=team.is_expert(said.author)))
    return ballots


def _decided(
    verdict: Verdict, alone: Statement | None, outcome: Outcome, standings: Mapping[str, Standing], overlap: int
) -> Verdict:
    """`alone` is the page's only submission, if it has no other."""
    verdict = replace(verdict, agreement=None if alone else outcome.agreement)
    if verdict.accepted:
        return verdict
    if len(verdict.annotators) < overlap:
        return replace(verdict, state="waiting")
    merged, disputes = alone or statement_of(outcome), doubts_in(outcome)
    if all(standings[person].reliability < RELIABLE for person in verdict.annotators):
        disputes.append(Doubt("dispute", "nobody who is reliable has submitted this page"))
    if disputes:
        return replace(verdict, state="disputed", proposal=merged, disputes=tuple(disputes))
    return replace(verdict, state="accepted", statement=merged)


def judged(histories: Iterable[tuple[Page, Sequence[Statement]]], model_version: str | None, team: Team) -> Judgement:
    """An expert's word holds, else the consensus, else the prediction of `model_version` or of the newest model."""
    consensus, verdicts, polls, seconds = Consensus(), {}, {}, defaultdict(list)
    for page, history in histories:
        predictions = sorted(
            (said for said in history if said.kind == "prediction"), key=lambda said: said.author == model_version
        )
        submitted = submissions(latest_revisions(history))
        if not predictions and not submitted:
            continue
        # Among experts, the tick for ground truth does count.
        submitted.sort(key=lambda said: team.is_expert(said.author) and said.ground_truth)
        experts = [said for said in submitted if team.is_expert(said.author)]
        verdicts[page] = Verdict(
            page,
            (experts or predictions or [Statement("prediction", "")])[-1],
            predictions[-1].author if predictions else None,
            tuple(predictions),
            "accepted" if experts else "unreviewed",
            tuple(said.author for said in experts[-1:] or submitted),
        )
        for said in submitted:
            seconds[said.author].append(said.seconds)
        if len(submitted) > len(experts):
            alone = submitted[0] if len(submitted) == 1 else None
            polls[page] = alone, consensus.add(_ballots(history, submitted, team))
    standings = consensus.settle()
    for page, (alone, poll) in polls.items():
        verdicts[page] = _decided(verdicts[page], alone, consensus.outcome(poll), standings, team.overlap)
    return Judgement(verdicts, standings, dict(seconds))
