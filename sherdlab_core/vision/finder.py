"""Finds the drawings on a page: detector, strokes, classifier and outline, in that order."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from sherdlab_core.arrays import Box, Pixels
from sherdlab_core.geometry import grown, inside, outline_from, reading_order, window
from sherdlab_core.parallel import in_parallel
from sherdlab_core.profiles import Profile
from sherdlab_core.records import A4_LENGTH_MM, Drawing, Outline
from sherdlab_core.vision.classifier import WANTED, Chances, Classifier
from sherdlab_core.vision.detector import Detector, Proposal
from sherdlab_core.vision.ink_groups import ink_groups
from sherdlab_core.vision.model import INK_GROUPS, Model
from sherdlab_core.vision.outline import outline_round
from sherdlab_core.vision.strokes import Claim, tight_claim
from sherdlab_core.vision.tracing import TracedPage
from sherdlab_core.vision.tuning import Tuning

# The network takes in only so much at once, so it looks again from afar for drawings that fill much of the page.
# Each look is a share of the usual size, and the least length of what it may find, as a share of the page's.
_LOOKS = ((1, 0), (0.55, 0.25), (0.3, 0.5))
_WHOLE_OBJECT = 0.3


@dataclass(frozen=True)
class Found:
    drawing: Drawing
    claim: Claim
    chances: Chances

    @property
    def evidence(self) -> tuple[float, float, float]:
        """What a model's calibration weighs."""
        wanted = self.chances[WANTED]["YES"] if WANTED in self.chances else 0.5
        return _log_odds(self.claim.score), _log_odds(wanted), 1


class Finds(NamedTuple):
    found: list[Found]
    """In reading order."""
    certainty: float
    """Of the least sure class, or of the nearest thing that was passed over."""


def _log_odds(chance: float) -> float:
    return math.log((chance + 1e-4) / (1 - chance + 1e-4))


def _with_confidence(found: Found, log_odds: float) -> Found:
    return replace(found, drawing=replace(found.drawing, confidence=round(1 / (1 + math.exp(-log_odds)), 3)))


def _in_company(page: list[Found]) -> list[Found]:
    """An odd object is likelier to be pottery among pots than among flints. Weak proposals are mostly scraps."""
    objects = [entry.drawing.confidence or 0 for entry in page if entry.claim.score > _WHOLE_OBJECT]
    shift = float(np.clip(_log_odds((sum(objects) + 1) / (len(objects) + 2)), -1, 1))
    return [
        _with_confidence(entry, _log_odds(entry.drawing.confidence or 0) + shift)
        if entry.claim.score > _WHOLE_OBJECT
        else entry
        for entry in page
    ]


class Finder:
    """Safe to call from several threads."""

    def __init__(
        self, profile: Profile, tuning: Tuning, detector: Model | None = None, classifier: Model | None = None
    ) -> None:
        """A network that is not given is that of the profile's model."""
        detector, classifier = detector or Model.named(profile.model), classifier or Model.named(profile.model)
        self.profile, self.tuning, self._calibration = profile, tuning, detector.facts.calibration
        self.models = detector, classifier
        self._detector = None if detector.facts.version == INK_GROUPS else Detector(detector)
        self._classifier = None if classifier.facts.version == INK_GROUPS else Classifier(classifier)
        # A detector is checked only by the classifier that it was trained and calibrated with.
        self._verifier = Classifier(detector) if detector != classifier and detector.facts.classifier else None
        self.version = self.model_version = "+".join(dict.fromkeys([detector.facts.version, classifier.facts.version]))
        # Other settings give other predictions, so they are part of the version.
        if tuning != Tuning():
            self.version += f"-c{tuning.confidence:g}-m{tuning.margin_mm:g}"

    def _proposals(self, page: TracedPage) -> list[Proposal]:
        if not self._detector:
            return ink_groups(page.strokes)
        # The classifier can raise a weak proposal to the wanted confidence, but not from nothing.
        lowest_score = max(0.01, self.tuning.confidence / 5)
        propose = partial(self._detector.propose, page.ink, page.pixels, lowest_score)
        looks = in_parallel(propose, [share for share, _ in _LOOKS])
        return [
            proposal
            for (_, least_length), proposals in zip(_LOOKS, looks, strict=True)
            for proposal in proposals
            if max(proposal.logits.shape) >= least_length * max(page.ink.shape)
        ]

    def find(self, page: TracedPage) -> Finds:
        found, certainties = [], [1.0]
        judged = in_parallel(partial(self._judged, page), page.strokes.claims(self._proposals(page)))
        for entry in _in_company(list(judged)):
            if (confidence := entry.drawing.confidence or 0) >= self.tuning.confidence:
                found.append(entry)
            else:
                certainties.append(1 - confidence)
        if self._classifier:
            together = self._classifier.among_each_other([entry.chances for entry in found])
            found = [
                Found(replace(entry.drawing, classes=self._classes(chances)), entry.claim, chances)
                for entry, chances in zip(found, together, strict=True)
            ]
        certainties += [entry.chances[head][value] for entry in found for head, value in entry.drawing.classes.items()]
        in_order = [found[index] for index in reading_order([entry.drawing.outline for entry in found])]
        return Finds(in_order, round(min(certainties), 3))

    def find_in(self, page: TracedPage, box: Box) -> Found | None:
        """The one drawing that a person has put a box round, or `None` if the box is blank."""
        claim = page.strokes.within(grown(np.array(box) * np.tile(page.zooms, 2), 0, page.ink.shape))
        if claim is None:
            return None
        # A box takes in the item number too. The detector knows it from the drawing, if it sees the drawing.
        alone = np.zeros_like(page.ink)
        alone[window(claim.box)] = page.ink[window(claim.box)] * claim.own
        proposals = self._detector.propose(alone, cv2.bitwise_not(alone), 0.05) if self._detector else []
        for proposed in page.strokes.claims(proposals[:1]):
            if proposed.own.sum() > 0.85 * claim.own.sum() and _mostly_fills(proposed.box, claim.box):
                claim = proposed
        found = self._judged(page, claim)
        return replace(found, drawing=replace(found.drawing, confidence=None))

    def without(self, page: TracedPage, found: Found, strokes: Pixels) -> Found:
        """Outlined again, less the strokes whose flag is set: those that have turned out to be lettering."""
        lettering = found.claim.own & strokes[page.strokes.labels[window(found.claim.box)]]
        claim = lettering.any() and tight_claim(found.claim.score, found.claim.box, found.claim.own & ~lettering)
        if not isinstance(claim, Claim):
            return found
        return Found(replace(found.drawing, outline=self._outline(page, claim)), claim, found.chances)

    def classes_of(self, page: TracedPage, outline: Outline) -> dict[str, str]:
        return self._classes(self._chances(inside(page.ink, outline_from(outline * page.zooms))))

    def _chances(self, ink: Pixels) -> Chances:
        return self._classifier.judge(ink) if self._classifier else {}

    def _classes(self, chances: Chances) -> dict[str, str]:
        likeliest = {head: max(values, key=values.__getitem__) for head, values in chances.items()}
        return {
            group.name: likeliest[group.name]
            for group in self.profile.classes
            if likeliest.get(group.name) in group.values
        }

    def _outline(self, page: TracedPage, claim: Claim) -> Outline:
        margin_px = self.tuning.margin_mm * max(page.ink.shape) / A4_LENGTH_MM
        return outline_from(outline_round(claim, page.strokes, margin_px) / page.zooms)

    def _judged(self, page: TracedPage, claim: Claim) -> Found:
        outline = self._outline(page, claim)
        ink = inside(page.ink, outline_from(outline * page.zooms))
        chances = self._chances(ink)
        if self._verifier:
            chances[WANTED] = self._verifier.judge(ink)[WANTED]
        found = Found(Drawing(outline, self._classes(chances)), claim, chances)
        return _with_confidence(found, float(np.dot(self._calibration, found.evidence)))


def _mostly_fills(inner: Box, outer: Box) -> bool:
    share = (inner[2] - inner[0]) * (inner[3] - inner[1]) / ((outer[2] - outer[0]) * (outer[3] - outer[1]))
    return 0.55 < share <= 1
