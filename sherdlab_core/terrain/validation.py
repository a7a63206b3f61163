"""From people's reports to an object's status, and the order in which to visit what is left."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sherdlab_core.terrain.records import CONFIRMED, REJECTED, STEPS, UNCERTAIN, Candidate, FieldReport

CONFLICT = "conflict"
TRUE_CLASS = "true_class"


def key_of(report: FieldReport) -> str:
    """The same for the same report, whenever and from whichever copy of the form it comes."""
    said = (report.object_id, report.step, report.verdict, report.by, report.on, sorted(report.observations.items()))
    return hashlib.sha256(repr(said).encode()).hexdigest()[:16]


def standing(reports: Iterable[FieldReport]) -> list[FieldReport]:
    """Each person's latest at each step, oldest first."""
    in_order = sorted(reports, key=lambda report: (report.on, report.imported_at))
    latest = {(report.step, " ".join(report.by.casefold().split())): report for report in in_order}
    return [report for report in in_order if report in latest.values()]


def validated(candidate: Candidate, reports: Sequence[FieldReport]) -> Candidate:
    """The last step with a firm verdict decides. If people differ there, nothing does."""
    candidate = replace(candidate, reports=tuple(sorted(reports, key=lambda r: (r.on, r.imported_at))))
    current = standing(reports)
    for step in reversed(STEPS):
        if firm := [report for report in current if report.step == step and report.verdict != UNCERTAIN]:
            verdicts = {report.verdict for report in firm}
            # What was seen in the field still holds when a coring names no class.
            named = [r for r in current if r.verdict == CONFIRMED and TRUE_CLASS in r.observations]
            last = max((STEPS.index(report.step) for report in named), default=0)
            kinds = {report.observations[TRUE_CLASS] for report in named if report.step == STEPS[last]}
            if verdicts == {REJECTED}:
                return replace(candidate, status=REJECTED, step=step)
            if len(verdicts) > 1 or len(kinds) > 1:
                return replace(candidate, status=CONFLICT, step=step)
            return replace(candidate, status=CONFIRMED, step=step, kind=min(kinds, default=candidate.kind))
    if current:
        return replace(candidate, status=UNCERTAIN, step=max((report.step for report in current), key=STEPS.index))
    return candidate


def ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """What still needs a visit comes first, the new before the known, and then the most promising."""

    def order(candidate: Candidate) -> tuple[bool, bool, float, str]:
        is_settled = candidate.status == REJECTED or (candidate.status == CONFIRMED and candidate.step != STEPS[0])
        return is_settled, candidate.known_as is not None, -candidate.promise, candidate.id

    return sorted(candidates, key=order)
