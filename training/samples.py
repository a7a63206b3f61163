"""Training batches. Each is drawn afresh from its seed and number, so a resumed run sees the same data."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import ink_of, network_input, resize, square_crop, trimmed
from training.generator.chance import Chance
from training.generator.lettering import FACES, item_number
from training.generator.library import Library
from training.generator.pen import stamp
from training.generator.plates import Plate, pottery_sources, random_object, random_plate
from training.generator.scanner import scanned
from training.generator.vessels import Hand

Batch = dict[str, Tensor]
Heads = dict[str, list[str]]
UNKNOWN = -100  # what torch's cross entropy leaves out
CROP_PX = 128
PAGE_AREA_PX = 512 * 704
HEADS: Heads = {
    "type": ["ENT", "FRAG"],
    "position": ["TOP", "BOTTOM"],
    "rotation": ["LEFT", "RIGHT", "NO_SECTION"],
    "wanted": ["NO", "YES"],
}
# Windows, as (width, height), on a page of PAGE_AREA_PX.
_WINDOWS = {(512, 384): 5.0, (384, 512): 2.0, (320, 640): 1.0, (672, 320): 1.0, (512, 672): 0.7}
_MASK_STRIDE = 4


class Batches(Dataset[Batch]):
    def __init__(self, seed: int, size: int) -> None:
        self.seed, self.size = seed, size

    def __getitem__(self, step: int) -> Batch:
        return self.draw(Chance(f"{self.seed}/{step}"))

    def draw(self, chance: Chance) -> Batch:
        raise NotImplementedError


class _LibraryBatches(Batches):
    def __init__(self, library: Library, seed: int, size: int) -> None:
        super().__init__(seed, size)
        self.library = library


class PlateBatches(_LibraryBatches):
    def plate(self, chance: Chance, width: int, height: int) -> Plate:
        return random_plate(chance, self.library, width, height)

    def draw(self, chance: Chance) -> Batch:
        width, height = chance.pick(_WINDOWS)
        images, owners, inked, boxes = [], [], [], []
        cell = 2 * _MASK_STRIDE
        for index in range(self.size):
            plate = self.plate(chance, 2 * width, 2 * height)
            images.append(network_input(resize(ink_of(scanned(chance, plate.ink)), width, height)))
            # A mask cell goes to the owner of its darkest pixel: carry the owner in the low byte.
            ranked: Pixels = cv2.dilate(
                plate.ink.astype(np.uint16) << 8 | plate.owners, np.ones((cell, cell), np.uint8)
            )
            ranked = ranked[cell // 2 :: cell, cell // 2 :: cell]
            owners.append((ranked & 255).astype(np.uint8))
            inked.append(ranked >> 8 > 24)
            boxes += [(index, (a + c) / 2, (b + d) / 2, c - a, d - b) for a, b, c, d in plate.boxes]
        table = torch.tensor(boxes, dtype=torch.float32).reshape(-1, 5)
        return {
            "img": torch.from_numpy(np.stack(images))[:, None],
            "owners": torch.from_numpy(np.stack(owners)),
            "inked": torch.from_numpy(np.stack(inked)),
            "batch_idx": table[:, 0],
            "cls": torch.zeros(len(table)),
            "bboxes": table[:, 1:] / torch.tensor([width, height] * 2) / 2,
        }


class CropBatches(_LibraryBatches):
    heads: Heads = HEADS

    def shelf(self, chance: Chance) -> Library:
        return self.library

    def draw(self, chance: Chance) -> Batch:
        crops, labels = [], []
        for _ in range(self.size):
            library = self.shelf(chance)
            size_px = chance.spread(80, 420)
            hand = Hand.random(chance, max(0.7, size_px * chance.spread(0.003, 0.018)))
            source = "clutter" if chance.maybe(0.3) else chance.pick(pottery_sources(library))
            cutout = random_object(chance, hand, library, source, size_px).main_view()
            # A flip may change any other class in a way that is not known here.
            flips = all(head == "type" or HEADS.get(head) == names for head, names in self.heads.items())
            cutout = cutout.mirrored() if flips and chance.maybe(0.5) else cutout
            cutout = cutout.upturned() if flips and chance.maybe(0.5 if cutout.pottery else 0.25) else cutout
            ink = np.pad(cutout.ink, round(size_px / 8))
            if cutout.pottery and chance.maybe(0.1):  # a number that the outline could not leave out
                label = item_number(chance, chance.choice(FACES), max(7, size_px * chance.uniform(0.05, 0.1)))
                stamp(
                    ink,
                    label,
                    ink.shape[1] * chance.uniform(0.1, 0.85),
                    chance.choice([size_px / 8, len(ink) - size_px / 6]),
                )
            turn = cv2.getRotationMatrix2D((ink.shape[1] / 2, len(ink) / 2), chance.gauss(0, 1), 1)
            ink = cv2.warpAffine(ink, turn, ink.shape[::-1])
            # Serving blanks all that lies outside the outline.
            seen = ink_of(scanned(chance, ink)) * (cv2.blur(ink, (9, 9)) > 0)
            crops.append(network_input(square_crop(trimmed(seen), CROP_PX)))
            classes = cutout.classes | {"wanted": "YES" if cutout.pottery else "NO"}
            labels.append(
                [names.index(classes[h]) if classes.get(h) in names else UNKNOWN for h, names in self.heads.items()]
            )
        return {"img": torch.from_numpy(np.stack(crops))[:, None], "labels": torch.tensor(labels)}
