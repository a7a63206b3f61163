"""Weighted voting, in which the weights are learnt from the votes themselves and from experts' answers.

A vote either changes what its voter was shown, or leaves it. A change weighs by the share of that person's changes
that are upheld: their precision. Leaving weighs by the share of needed changes that they make: their vigilance.
So someone who looks at nothing has no weight, however often the model is right.
"""

from array import array
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sherdlab_core.arrays import Pixels

RELIABLE = 0.5
_ROUNDS = 6
_POWER = 6
_PRESUMED_RATE, _PRESUMED_CASES = 0.9, 5
_POOLED_CASES = 30
_LIGHTEST = 1e-6


@dataclass(frozen=True, slots=True)
class Standing:
    precision: float
    vigilance: float
    cases: int
    """The votes by which they could be judged."""

    @property
    def reliability(self) -> float:
        return min(self.precision, self.vigilance)


@dataclass(frozen=True, slots=True)
class Decision:
    answer: str
    support: float
    """The answer's share of the weight."""
    counts: dict[str, int]


def _rates(people: Pixels, cases: Pixels, successes: Pixels, count: int) -> Pixels:
    """Each person's, drawn towards everybody's while there are few cases."""
    tried, right = (np.bincount(people, values, count) for values in (cases, cases & successes))
    pooled = (right.sum() + _POOLED_CASES * _PRESUMED_RATE) / (tried.sum() + _POOLED_CASES)
    return np.asarray((right + _PRESUMED_CASES * pooled) / (tried + _PRESUMED_CASES))


class Tally:
    def __init__(self) -> None:
        self._people: dict[str, int] = {}
        # An option is one answer to one question. A question's options follow each other.
        self._answers: list[str] = []
        self._starts = array("i", [0])
        self._true_options: dict[int, int] = {}
        self._votes = array("i")
        """Rows of option, person, whether it is a change, and whether there was anything to leave."""
        self.standings: dict[str, Standing] = {}

    def enrol(self, person: str) -> None:
        self._people.setdefault(person, len(self._people))

    def ask(self, votes: Mapping[str, tuple[str, str | None]], true: str | None) -> int:
        """`votes` holds each person's answer, and the one they were shown. `true` is an expert's."""
        start, options = len(self._answers), {} if true is None else {true: len(self._answers)}
        for person, (answer, shown) in votes.items():
            option = options.setdefault(answer, start + len(options))
            self._votes.extend((option, self._people[person], answer != shown, shown is not None))
        if true is not None:
            self._true_options[len(self._starts) - 1] = start
        self._answers += options
        self._starts.append(len(self._answers))
        return len(self._starts) - 2

    def count(self, most_vigilance: Mapping[str, float]) -> None:
        """Settles every question and everybody's standing."""
        votes, starts = np.array(self._votes).reshape(-1, 4).T, np.array(self._starts)
        (options, people), (changes, could_leave) = votes[:2], votes[2:] > 0
        question_of = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        questions, size = question_of[options], len(self._people)
        self._counts = np.bincount(options, minlength=len(self._answers))
        # A person who is alone on a question would only confirm themselves.
        checked = np.bincount(questions, minlength=len(starts) - 1) > 1
        checked[list(self._true_options)] = True
        is_change = np.bincount(options, changes, len(self._answers)) > self._counts / 2
        is_change |= self._counts == 0
        ceiling = np.array([most_vigilance.get(person, 1) for person in self._people])
        precision: Pixels = np.full(size, _PRESUMED_RATE)
        vigilance = np.minimum(precision, ceiling)
        for _ in range(_ROUNDS):
            weights = np.where(changes, precision[people], vigilance[people]) ** _POWER + _LIGHTEST
            # In a tie the change wins, since its author has at least looked.
            self._weights = np.bincount(options, weights * (1 + 1e-6 * changes), len(self._answers))
            self._winners = np.lexsort((-self._weights, question_of))[starts[:-1]]
            self._winners[list(self._true_options)] = list(self._true_options.values())
            winners = self._winners[questions]
            right = options == winners
            precision = _rates(people, checked[questions] & changes, right, size)
            needed = checked[questions] & could_leave & is_change[winners] & (changes | ~right)
            vigilance = np.minimum(_rates(people, needed, changes, size), ceiling)
        cases = np.bincount(people[checked[questions]], minlength=size).tolist()
        self.standings = {
            person: Standing(round(float(precision[index]), 3), round(float(vigilance[index]), 3), cases[index])
            for person, index in self._people.items()
        }

    def decision(self, question: int) -> Decision:
        start, end, winner = self._starts[question], self._starts[question + 1], self._winners[question]
        counts = dict(zip(self._answers[start:end], self._counts[start:end].tolist(), strict=True))
        support = self._weights[winner] / self._weights[start:end].sum() if end - start > 1 else 1
        return Decision(self._answers[winner], float(support), counts)
