"""The variational autoencoder of PyPotteryLens's paper (section 4.3.2), trained on the drawings that it is to sort."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import cast

import numpy as np
import torch
from safetensors.torch import load, load_file, save
from torch import Tensor, nn

from sherdlab_core.analysis.shapes.reprints import STAMP_PX, Stamp
from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import network_input, resize
from sherdlab_core.vision.model import Model
from training.fit import DEVICE
from training.networks import Classifier, fast_precision

LATENT = 128
BETA = 0.00025
_BATCH = 32
_CHANNELS = (256, 128, 64, 32, 16)


class Autoencoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = Classifier(pretrained=False).backbone
        side = STAMP_PX // 2 ** len(_CHANNELS)
        self.to_latent = nn.Linear(cast(int, self.backbone.num_features), 2 * LATENT)
        steps = [
            layer
            for wide, narrow in pairwise(_CHANNELS)
            for layer in (nn.ConvTranspose2d(wide, narrow, 4, 2, 1), nn.BatchNorm2d(narrow), nn.ReLU())
        ]
        self.decoder = nn.Sequential(
            nn.Linear(LATENT, _CHANNELS[0] * side**2),
            nn.Unflatten(1, (_CHANNELS[0], side, side)),
            *steps,
            nn.ConvTranspose2d(_CHANNELS[-1], 1, 4, 2, 1),
        )

    def encode(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log variance."""
        mean, log_variance = self.to_latent(self.backbone(1.5 - 3.5 * ink)).float().chunk(2, dim=1)
        return mean, log_variance.clamp(max=10)

    def loss(self, ink: Tensor) -> Tensor:
        with fast_precision(ink):
            mean, log_variance = self.encode(ink)
            drawn = self.decoder(mean + torch.randn_like(mean) * (log_variance / 2).exp())
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum(dim=1).mean() / 2
        return nn.functional.mse_loss(drawn.float(), ink) + BETA * divergence


def _batch(stamps: Sequence[Stamp]) -> Tensor:
    """Each drawing in its true proportions, in the middle of a square."""
    squares = np.zeros((len(stamps), 1, STAMP_PX, STAMP_PX), np.float32)
    for square, stamp in zip(squares, stamps, strict=True):
        ratio = stamp.width_per_height
        width, height = (math.ceil(STAMP_PX * min(1, share)) for share in (ratio, 1 / ratio))
        x, y = (STAMP_PX - width) // 2, (STAMP_PX - height) // 2
        square[0, y : y + height, x : x + width] = network_input(resize(stamp.ink, width, height))
    return torch.from_numpy(squares).to(DEVICE)


def trained(stamps: Sequence[Stamp], epochs: int, epoch_done: Callable[[], None]) -> bytes:
    """The weights. The encoder starts as the backbone of the shipped classifier, so nothing is downloaded."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = Autoencoder()
        model.load_state_dict(load_file(Model.named("pottery").folder / "classifier.safetensors"), strict=False)
        model.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        optimizer = torch.optim.Adam(model.parameters(), 1e-3)
        count = math.ceil(len(stamps) / _BATCH)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * count)
        for _ in range(epochs):
            # Batches of even size, since batch norm cannot learn from one drawing that is left over.
            for batch in torch.randperm(len(stamps)).tensor_split(count):
                optimizer.zero_grad()
                model.loss(_batch([stamps[at] for at in batch.tolist()])).backward()
                optimizer.step()
                schedule.step()
            epoch_done()
    return save({name: value.cpu().contiguous() for name, value in model.state_dict().items()})


def latents(weights: bytes, stamps: Sequence[Stamp]) -> Pixels:
    model = Autoencoder()
    model.load_state_dict(load(weights))
    model.to(DEVICE).eval()
    with torch.no_grad():
        means = [model.encode(_batch(stamps[at : at + _BATCH]))[0] for at in range(0, len(stamps), _BATCH)]
    return torch.cat(means).cpu().numpy()
