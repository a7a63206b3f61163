"""What a person should look at on a page."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from sherdlab_core.deriving import passages_of, plate_of
from sherdlab_core.reading.numbers import as_ranges, plain, stem_of
from sherdlab_core.records import Doubt, Drawing, Statement

_WIDEST_GAP = 5
_COST_OF_A_DOUBT = 0.7


def _numbering(statement: Statement, plate: str, drawings: Sequence[Drawing]) -> Iterator[Doubt]:
    numbers = [plain(drawing.fields.get("number", "")) for drawing in drawings]
    counts = Counter(filter(None, numbers))
    where = f" of {plate}" if plate and plate != statement.fields.get("plate") else ""
    for drawing, number in zip(drawings, numbers, strict=True):
        if counts[number] > 1:
            yield Doubt("repeated number", f"number {number}{where} is used {counts[number]} times", drawing.id)
        elif not number and counts:
            yield Doubt("no number", "a drawing has no number", drawing.id)
    own = {stem for stem in map(stem_of, counts) if stem is not None}
    seen = own | {stem_of(number) for number in statement.other_numbers}
    passages = passages_of(statement, plate)
    listed = {stem for number, passage in passages.items() if passage.in_key and (stem := stem_of(number))}
    if missing := listed - seen:
        yield Doubt(
            "no drawing", f"the caption{where} lists {as_ranges(list(missing))}, for which no drawing was found"
        )
    # A wide leap is a selection from a longer catalogue.
    gaps = {number for a, b in pairwise(sorted(own)) if b - a <= _WIDEST_GAP for number in range(a + 1, b)}
    if skipped := gaps - seen - missing:
        yield Doubt("gap", f"the numbers{where} skip {as_ranges(list(skipped))}")
    if listed and (unlisted := own - listed):
        yield Doubt("not in caption", f"the caption{where} does not list {as_ranges(list(unlisted))}")


def doubts_on(statement: Statement) -> list[Doubt]:
    by_plate, doubts = defaultdict(list), []
    for drawing in statement.drawings:
        by_plate[plate_of(drawing, statement)].append(drawing)
        name = f"number {number}" if (number := drawing.fields.get("number")) else "an unnumbered drawing"
        doubts += [replace(doubt, text=f"{name}: {doubt.text}", drawing_id=drawing.id) for doubt in drawing.doubts]
    return [
        *(doubt for plate, drawings in by_plate.items() for doubt in _numbering(statement, plate, drawings)),
        *doubts,
    ]


def in_plain_text(doubts: Sequence[Doubt]) -> list[str]:
    """One sentence for a doubt that many drawings share."""
    subjects = defaultdict(list)
    for doubt in doubts:
        subject, _, said = (
            doubt.text.partition(": ") if doubt.drawing_id and ": " in doubt.text else ("", "", doubt.text)
        )
        subjects[said].append(subject)
    lines = []
    for said, named in subjects.items():
        subject = f"{len(named)} drawings" if len(named) > 3 else ", ".join(named)
        line = f"{subject}: {said}." if named[0] else f"{said}."
        lines.append(line[0].upper() + line[1:])
    return lines


def score_of(statement: Statement) -> float:
    """The model's least sure decision on the page, lowered by each kind of doubt."""
    least = min([statement.certainty, *filter(None, (drawing.confidence for drawing in statement.drawings))])
    return round(least * _COST_OF_A_DOUBT ** len({doubt.kind for doubt in doubts_on(statement)}), 3)
