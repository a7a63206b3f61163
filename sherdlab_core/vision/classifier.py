"""Runs the crop network: type, position, rotation, and whether the crop is wanted at all."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import network_input, square_crop, trimmed
from sherdlab_core.vision.model import ModelFacts, session


@dataclass(frozen=True)
class Judgement:
    classes: dict[str, str]
    wanted: float


class Classifier:
    def __init__(self, file: Path, facts: ModelFacts) -> None:
        self._session, self._facts = session(file), facts

    def judge(self, ink: Pixels) -> Judgement:
        """`ink` holds one drawing and nothing else."""
        crop = network_input(square_crop(trimmed(ink), self._facts.crop_px))
        outputs = self._session.run(None, {"ink": crop[None, None]})
        chances = {}
        for (head, shares), (logits,) in zip(self._facts.heads.items(), outputs, strict=True):
            # Training shows every orientation equally; books do not, so a turn needs strong evidence.
            odds = np.exp(logits - logits.max()) * list(shares.values())
            chances[head] = dict(zip(shares, odds / odds.sum(), strict=True))
        wanted = float(chances.pop("wanted")["YES"])
        return Judgement({head: max(values, key=values.__getitem__) for head, values in chances.items()}, wanted)
