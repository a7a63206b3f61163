"""The training loop, with checkpoints."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.swa_utils import update_bn
from torch.utils.data import DataLoader

from training.samples import Batch, Batches

log = logging.getLogger(__name__)
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_WARM_UP_STEPS = 50
_CHECKPOINT_STEPS = 100
_SETTLING_BATCHES = 30


def _loaded(batches: Batches, steps: range) -> Iterator[Batch]:
    workers = (os.cpu_count() or 1) - 1 if DEVICE.type == "cuda" else 0
    for batch in DataLoader(batches, batch_size=None, sampler=steps, num_workers=workers):
        yield {name: tensor.to(DEVICE) for name, tensor in batch.items()}


def _settle_batch_norm(model: nn.Module, batches: Batches, count: int) -> None:
    update_bn((batch["img"] for batch in _loaded(batches, range(-count, 0))), model)


def fit(
    model: nn.Module,
    loss_of: Callable[[Batch], Tensor],
    optimizers: Sequence[Optimizer],
    batches: Batches,
    steps: int,
    checkpoint: Path,
    settled: bool = False,
) -> None:
    """Train to `steps`, from `checkpoint` if it exists. The rate holds for half the run, then falls to zero.

    A `settled` model keeps its batch-norm statistics throughout.
    """
    rates = [optimizer.defaults["lr"] for optimizer in optimizers]
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, DEVICE, weights_only=True)
        done, settled = state["step"], state["settled"]
        model.load_state_dict(state["model"])
        for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
    model.train()
    recent, console = [], Console(stderr=True)
    loaded = _loaded(batches, range(done, steps))
    shown = track(
        loaded, checkpoint.stem, steps - done, console=console, transient=True, disable=not console.is_terminal
    )
    for step, batch in enumerate(shown, done):
        # A few pages are a poor sample of all pages. The last steps run on fixed statistics, as serving does.
        if settled or step >= 0.88 * steps:
            if not settled:
                _settle_batch_norm(model, batches, min(steps, _SETTLING_BATCHES))
                settled = True
            for layer in model.modules():
                if isinstance(layer, nn.BatchNorm2d):
                    layer.eval()
        losses = loss_of(batch)
        model.zero_grad()
        losses.sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 10)
        share = min(1, (step + 1) / min(_WARM_UP_STEPS, steps / 10), 2 * (steps - step) / steps) * (
            0.4 if settled else 1
        )
        for optimizer, rate in zip(optimizers, rates, strict=True):
            optimizer.param_groups[0]["lr"] = rate * share
            optimizer.step()
        recent.append(losses.detach())
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            log.info("step %d: losses %s", step + 1, torch.stack(recent).mean(0).cpu().numpy().round(3))
            recent.clear()
            state = {"step": step + 1, "settled": settled, "model": model.state_dict()}
            partial = checkpoint.with_suffix(".partial")
            torch.save(state | {"optimizers": [optimizer.state_dict() for optimizer in optimizers]}, partial)
            partial.replace(checkpoint)
