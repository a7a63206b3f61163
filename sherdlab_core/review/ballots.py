"""Statements to the ballots that consensus works on, and its outcomes back."""

import numpy as np

from sherdlab_core.geometry import bounds_of, corners_of, outline_from
from sherdlab_core.records import Doubt, Drawing, ScaleBar, Statement
from sherdlab_core.review.consensus import NO, OUTLINE, PRESENT, YES
from sherdlab_core.review.marks import Ballot, Dispute, Mark, Outcome, Region

_CLASS, _LENGTH = "class:", "length"
# The editor never shows it, so no annotation has it.
_UNSEEN = "description_page"


def ballot_of(statement: Statement, shown: Ballot | None = None) -> Ballot:
    proposed = {mark.name: mark.answers for mark in shown.marks} if shown else {}
    marks = []
    for drawing in statement.drawings:
        answers = {_CLASS + name: value for name, value in drawing.classes.items()}
        # A region that was drawn anew never showed the model's fields, so their absence is no vote against them.
        if drawing.confidence is None:
            answers |= {name: value for name, value in proposed.get(drawing.id, {}).items() if _CLASS not in name}
        answers |= {name: value for name, value in drawing.fields.items() if name != _UNSEEN}
        marks.append(Mark("polygon", np.array(drawing.outline), answers, "", drawing.id, drawing.confidence))
    for bar in statement.bars:
        marks.append(
            Mark("rectangle", np.array(corners_of(bar.box), float), {_LENGTH: bar.length} if bar.length else {})
        )
    return Ballot(statement.author, marks, statement.fields, shown)


def statement_of(outcome: Outcome) -> Statement:
    """What half of the people marked stays in: an expert deletes it with one key, and would have to search for it."""
    drawings, bars, kept = [], [], {id(region.mark) for region in outcome.regions}
    close = [d for d in outcome.disputes if d.question == PRESENT and d.counts[YES] >= d.counts[NO]]
    for region in (
        *outcome.regions,
        *(Region(d.mark, d.counts[YES], 0) for d in close if d.mark and id(d.mark) not in kept),
    ):
        mark, outline = region.mark, outline_from(region.mark.points)
        if mark.shape == "rectangle":
            bars.append(ScaleBar(bounds_of(outline), mark.answers.get(_LENGTH, "")))
            continue
        classes = {name.removeprefix(_CLASS): value for name, value in mark.answers.items() if _CLASS in name}
        fields = {name: value for name, value in mark.answers.items() if _CLASS not in name}
        drawings.append(
            Drawing(outline, classes, fields, mark.confidence, mark.name, (), region.votes, region.agreement)
        )
    return Statement("annotation", "consensus", tuple(drawings), outcome.answers, bars=tuple(bars))


def _in_words(dispute: Dispute) -> str:
    mark, counts = dispute.mark, dispute.counts
    subject = "the page"
    if mark:
        number = mark.answers.get("number")
        subject = "a scale bar" if mark.shape == "rectangle" else f"number {number}" if number else "a drawing"
    if dispute.question == PRESENT:
        return f"{subject} is marked by {counts[YES]} of {counts[YES] + counts[NO]} people"
    if dispute.question == OUTLINE:
        return f"people outline {subject} very differently"
    answers = ", ".join(f"{answer or 'none'} ({count})" for answer, count in counts.items())
    return f"the {dispute.question.removeprefix(_CLASS)} of {subject} is given as {answers}"


def doubts_in(outcome: Outcome) -> list[Doubt]:
    return [Doubt("dispute", _in_words(dispute)) for dispute in outcome.disputes]
