"""Merges several people's ballots for each of many pages."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median_low

import numpy as np

from sherdlab_core.geometry import box_overlaps
from sherdlab_core.review.fusing import fused
from sherdlab_core.review.marks import Answers, Ballot, Dispute, Mark, Outcome, Region
from sherdlab_core.review.matching import boxes_of, grouped
from sherdlab_core.review.tally import Decision, Standing, Tally

PRESENT, OUTLINE = "*present", "*outline"
YES, NO = "yes", "no"
LEAST_AGREEMENT = 0.6
Votes = Mapping[Ballot, tuple[str, str | None]]
"""Each person's answer, and the one that they were shown."""
Question = int | str
"""A number in the tally, or the answer itself where everybody has left it as it was."""


@dataclass(slots=True)
class _Thing:
    """Something that at least one person, or the model, has marked."""

    marks: dict[Ballot, Mark]
    questions: dict[str, Question]


@dataclass(slots=True)
class _Poll:
    ballots: Sequence[Ballot]
    things: list[_Thing]
    questions: dict[str, Question]


def _is_redrawn(mark: Mark, shown: Mark | None) -> bool:
    return shown is None or mark.points.shape != shown.points.shape or np.abs(mark.points - shown.points).max() > 0.01


def _spelt_alike(votes: Votes) -> Votes:
    """People who have typed `Pit 3` and `pit  3` agree, on the commoner spelling."""
    typed = Counter(answer for answer, shown in votes.values() if answer != shown)
    if len(typed) < 2:
        return votes
    folded = {answer: " ".join(unicodedata.normalize("NFKC", answer).casefold().split()) for answer in typed}
    commonest = {folded[answer]: answer for answer, _ in reversed(typed.most_common())}
    return {
        ballot: (answer if answer == shown else commonest[folded[answer]], shown)
        for ballot, (answer, shown) in votes.items()
    }


class Consensus:
    """Add every page, then settle, then ask for outcomes: a person's weight comes from all their pages."""

    def __init__(self) -> None:
        self._tally, self._polls = Tally(), list[_Poll]()
        self._shown: Counter[str] = Counter()
        self._changed: Counter[str] = Counter()

    def add(self, ballots: Sequence[Ballot]) -> int:
        """Returns the page's number. Of several experts, the last is taken to be right."""
        voters = [ballot for ballot in ballots if not ballot.is_expert]
        ballots = voters + [ballot for ballot in ballots if ballot.is_expert][-1:]
        for ballot in voters:
            self._tally.enrol(ballot.person)
        sources = [*ballots, *dict.fromkeys(ballot.shown for ballot in ballots if ballot.shown)]
        marks = [(index, mark) for index, ballot in enumerate(sources) for mark in ballot.marks]
        groups = grouped([mark for _, mark in marks], [index for index, _ in marks])
        things = [self._thing(ballots, {sources[marks[i][0]]: marks[i][1] for i in group}) for group in groups]
        of_page = {ballot: (ballot.answers, ballot.shown.answers if ballot.shown else {}) for ballot in ballots}
        self._polls.append(_Poll(ballots, things, self._questions(of_page)))
        return len(self._polls) - 1

    def _ask(self, votes: Votes) -> Question:
        first, _ = next(iter(votes.values()))
        if all(vote == (first, first) for vote in votes.values()):
            return first
        true = next((answer for ballot, (answer, _) in votes.items() if ballot.is_expert), None)
        return self._tally.ask({ballot.person: vote for ballot, vote in votes.items() if not ballot.is_expert}, true)

    def _questions(self, given: Mapping[Ballot, tuple[Answers, Answers]]) -> dict[str, Question]:
        """From each person's answers and those that they were shown. Who leaves a blank blank has not voted."""
        questions = {}
        for name in dict.fromkeys(name for pair in given.values() for answers in pair for name in answers):
            votes = {
                ballot: (answers.get(name, ""), shown.get(name))
                for ballot, (answers, shown) in given.items()
                if name in answers or name in shown
            }
            questions[name] = self._ask(_spelt_alike(votes))
        return questions

    def _thing(self, ballots: Sequence[Ballot], marks: dict[Ballot, Mark]) -> _Thing:
        shown = {ballot: marks.get(ballot.shown) if ballot.shown else None for ballot in ballots}
        present = {ballot: (YES if ballot in marks else NO, YES if shown[ballot] else NO) for ballot in ballots}
        kept = {ballot: (marks[ballot], shown[ballot]) for ballot in ballots if ballot in marks}
        answers = {ballot: (mark.answers, before.answers if before else {}) for ballot, (mark, before) in kept.items()}
        questions = {PRESENT: self._ask(present), **self._questions(answers)}
        redrawn = {ballot: (YES if _is_redrawn(*pair) else NO, NO) for ballot, pair in kept.items() if pair[1]}
        if redrawn:
            questions[OUTLINE] = self._ask(redrawn)
        if not ballots[-1].is_expert:
            for ballot in (ballot for ballot in ballots if ballot.shown and (shown[ballot] or ballot in marks)):
                self._shown[ballot.person] += 1
                self._changed[ballot.person] += (
                    redrawn.get(ballot) != (NO, NO) or answers[ballot][0] != answers[ballot][1]
                )
        return _Thing(marks, questions)

    def _most_vigilance(self) -> dict[str, float]:
        """Even on pages of their own, nobody is vigilant who changes nothing where most others change much."""
        # The hundred keeps a few pages from proving anything.
        rates = {person: self._changed[person] / (count + 100) for person, count in self._shown.items()}
        expected = {
            person: count * median_low([rate for other, rate in rates.items() if other != person] or [0])
            for person, count in self._shown.items()
        }
        return {person: (5 * self._changed[person] + 4) / (count + 4) for person, count in expected.items()}

    def settle(self) -> dict[str, Standing]:
        """Returns the standing of everybody but the experts."""
        self._tally.count(self._most_vigilance())
        return self._tally.standings

    def _decisions(self, questions: Mapping[str, Question]) -> dict[str, Decision]:
        return {
            name: Decision(question, 1, {}) if isinstance(question, str) else self._tally.decision(question)
            for name, question in questions.items()
        }

    def _shaped(self, thing: _Thing, ballots: Sequence[Ballot], redrawn: bool) -> tuple[Mark, float]:
        """The fused mark, and how far the people's own overlap it."""
        marks = {ballot: thing.marks[ballot] for ballot in ballots if ballot in thing.marks}
        chosen = [
            ballot
            for ballot, mark in marks.items()
            if _is_redrawn(mark, thing.marks.get(ballot.shown) if ballot.shown else None) == redrawn
        ] or list(marks)
        weights = np.array([self._tally.standings[ballot.person].precision for ballot in chosen])
        # The lowest counter is the oldest name, so that later votes do not change it.
        first = min(marks.values(), key=lambda mark: (not mark.name, len(mark.name or ""), mark.name or ""))
        mark = replace(
            first,
            points=fused(first.shape, [marks[ballot].points for ballot in chosen], weights),
            confidence=next((mark.confidence for mark in marks.values() if mark.confidence is not None), None),
        )
        if mark.shape == "point":
            return mark, 1
        boxes = boxes_of([mark, *(marks[ballot] for ballot in chosen)])
        return mark, float(box_overlaps(boxes[:1], boxes[1:])[0] @ weights / weights.sum())

    def all_regions(self, page: int) -> list[tuple[Region, list[Ballot]]]:
        """Also those that too few marked, each with those who did. Agreement is on presence and answers alone."""
        poll, regions = self._polls[page], []
        for thing in poll.things:
            if markers := [ballot for ballot in poll.ballots if ballot in thing.marks]:
                decisions = self._decisions(thing.questions)
                present = decisions.pop(PRESENT)
                support = present.support if present.answer == YES else 1 - present.support
                mark = thing.marks[markers[-1]] if markers[-1].is_expert else self._shaped(thing, markers, True)[0]
                agreement = min([support, *(decision.support for decision in decisions.values())])
                regions.append((Region(replace(mark, answers=_answers(decisions)), len(markers), agreement), markers))
        return regions

    def outcome(self, page: int) -> Outcome:
        poll = self._polls[page]
        of_page, expert = self._decisions(poll.questions), poll.ballots[-1] if poll.ballots[-1].is_expert else None
        regions, disputes, agreements = [], _disputes(None, of_page), []
        for thing in poll.things:
            decisions = self._decisions(thing.questions)
            present, outline = decisions[PRESENT], decisions.pop(OUTLINE, None)
            if present.answer == NO:
                disputes += _disputes(next(iter(thing.marks.values())), {PRESENT: present})
                agreements.append(present.support)
                continue
            if expert:
                mark, overlap = thing.marks[expert], 1.0
            else:
                mark, overlap = self._shaped(thing, poll.ballots, not outline or outline.answer == YES)
                mark = replace(mark, answers=_answers(decisions))
            disputes += _disputes(mark, decisions) + [Dispute(mark, OUTLINE, {})] * (overlap < LEAST_AGREEMENT)
            agreements.append(min(overlap, *(decision.support for decision in decisions.values())))
            regions.append(
                Region(mark, sum(ballot in thing.marks for ballot in poll.ballots), round(agreements[-1], 3))
            )
        agreements += [decision.support for decision in of_page.values() if decision.support < 1]
        answers = expert.answers if expert else _answers(of_page)
        return Outcome(regions, answers, [] if expert else disputes, round(fmean(agreements or [1]), 3))


def _answers(decisions: Mapping[str, Decision]) -> Answers:
    return {name: decision.answer for name, decision in decisions.items() if decision.answer and name != PRESENT}


def _disputes(mark: Mark | None, decisions: Mapping[str, Decision]) -> list[Dispute]:
    """One person's word against others' is never enough, whatever their weight."""
    return [
        Dispute(mark, name, decision.counts)
        for name, decision in decisions.items()
        if len(decision.counts) > 1 and (decision.support < LEAST_AGREEMENT or decision.counts[decision.answer] < 2)
    ]
