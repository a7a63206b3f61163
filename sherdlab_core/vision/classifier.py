"""Runs the crop network: type, position, rotation, and whether the crop is wanted at all."""

from collections.abc import Sequence

import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import SherdlabError
from sherdlab_core.vision.ink import network_input, resize, square_crop, trimmed
from sherdlab_core.vision.model import Model

Chances = dict[str, dict[str, float]]
"""For each head, the probability of each of its classes."""
WANTED = "wanted"
_BORDER_PX = 50
_WEIGHT_OF_BOOKS = 8
"""What is usual in books counts as much as this many drawings on the page."""
# A head whose first two classes are opposites, the rarer of them, and the axis along which a flip swaps them.
_TURNS = (("position", "BOTTOM", 0), ("rotation", "RIGHT", 1))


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

    def _logits(self, image: Pixels) -> dict[str, Pixels]:
        outputs = self._session.run(None, {"image": np.ascontiguousarray(image)[None, None]})
        return {head: logits for head, (logits,) in zip(self._facts.heads, outputs, strict=True)}

    def _chances(self, head: str, logits: Pixels) -> dict[str, float]:
        # Training shows every orientation equally; books do not, so a turn needs strong evidence.
        shares = self._facts.heads[head]
        odds = np.exp(logits - logits.max()) * list(shares.values())
        return dict(zip(shares, (odds / odds.sum()).tolist(), strict=True))

    def judge(self, ink: Pixels) -> Chances:
        """`ink` holds one drawing and nothing else."""
        image = self._input(trimmed(ink))
        logits = self._logits(image)
        for head, turned, axis in _TURNS:
            # If it is really turned, then turned back it must look right.
            if head in logits and self._chances(head, logits[head]).get(turned, 0) > 0.05:
                back = self._logits(np.flip(image, axis))[head]
                back[:2] = back[1::-1].copy()
                logits[head] = (logits[head] + back) / 2
        return {head: self._chances(head, values) for head, values in logits.items()}

    def among_each_other(self, page: Sequence[Chances]) -> list[Chances]:
        """The same judgements, with each turn expected as often as the rest of the page shows it."""
        judged = [dict(chances) for chances in page]
        for head, turned, _ in _TURNS:
            shares = self._facts.heads.get(head, {})
            if turned not in shares or len(page) < 2:
                continue
            (usual,) = set(list(shares)[:2]) - {turned}
            pairs = np.array([(chances[head][usual], chances[head][turned]) for chances in page])
            in_books = np.array([shares[usual], shares[turned]]) / (shares[usual] + shares[turned])
            weights, revised = pairs.sum(axis=1, keepdims=True), pairs
            for _ in range(8):
                revised = pairs / in_books * (revised.sum(axis=0) - revised + _WEIGHT_OF_BOOKS * in_books)
                revised *= weights / np.maximum(revised.sum(axis=1, keepdims=True), 1e-12)
            for chances, pair in zip(judged, revised.tolist(), strict=True):
                chances[head] = chances[head] | dict(zip((usual, turned), pair, strict=True))
        return judged
