"""Runs the crop network: type, position, rotation, and whether the crop is wanted at all."""

import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import SherdlabError
from sherdlab_core.vision.ink import network_input, resize, square_crop, trimmed
from sherdlab_core.vision.model import Model

Chances = dict[str, dict[str, float]]
"""For each head, the probability of each of its classes."""
WANTED = "wanted"
_BORDER_PX = 50


class Classifier:
    def __init__(self, model: Model) -> None:
        if model.facts.classifier is None:
            raise SherdlabError(f"The model {model.folder} has no classifier.")
        self._facts, self._session = model.facts.classifier, model.session("classifier")

    def _input(self, ink: Pixels) -> Pixels:
        side_px = self._facts.side_px
        if self._facts.sees == "ink":
            return network_input(square_crop(ink, side_px))
        # PyPotteryLens's crops have a white border, and are squashed square.
        return np.asarray(1 - resize(np.pad(ink, _BORDER_PX), side_px, side_px) / 255, np.float32)

    def judge(self, ink: Pixels) -> Chances:
        """`ink` holds one drawing and nothing else."""
        outputs = self._session.run(None, {"image": self._input(trimmed(ink))[None, None]})
        chances = {}
        for (head, shares), (logits,) in zip(self._facts.heads.items(), outputs, strict=True):
            # Training shows every orientation equally; books do not, so a turn needs strong evidence.
            odds = np.exp(logits - logits.max()) * list(shares.values())
            chances[head] = dict(zip(shares, (odds / odds.sum()).tolist(), strict=True))
        return chances
