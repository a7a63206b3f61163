"""Fine-tunes a model on accepted pages, with generated pages in between so that it forgets nothing."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from ultralytics.nn.tasks import SegmentationModel

from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import SherdlabError
from sherdlab_core.geometry import outline_from
from sherdlab_core.profiles import Profile
from sherdlab_core.records import Drawing
from sherdlab_core.vision.classifier import WANTED
from sherdlab_core.vision.ink import grey_of, ink_of, shrink
from sherdlab_core.vision.model import Model
from training.fit import fit
from training.generator.chance import Chance
from training.generator.library import Library, add_accepted_page
from training.generator.plates import Plate, random_plate, window_on
from training.networks import Classifier, ClassifierLoss, DetectorLoss, new_detector
from training.packing import pack
from training.recipe import classifier_optimizers, detector_optimizers
from training.samples import HEADS, PAGE_AREA_PX, CropBatches, Heads, PlateBatches

_REPLAYED = 0.45
_PLATES, _CROPS = 6, 32
# Plates are composed at twice the size at which the network sees them.
_PLATE_AREA_PX = 4 * PAGE_AREA_PX
_GENERATED = Library()


class _Plates(PlateBatches):
    replayed = 0.0

    def plate(self, chance: Chance, width: int, height: int) -> Plate:
        if chance.maybe(self.replayed):
            return random_plate(chance, _GENERATED, width, height)
        if chance.maybe(0.35):
            return super().plate(chance, width, height)
        page = chance.choice(self.library.pages)
        zoom = chance.spread(0.75, 1.2)
        # Drawings too large for a window are found from afar, so the whole page is shown from there.
        if any(zoom * np.max(np.divide(cutout.ink.shape, (height, width))) > 0.6 for cutout, _, _ in page.drawings):
            zoom = min(zoom, chance.uniform(0.6, 1) / np.max(np.divide(page.rest.shape, (height, width))))
        return window_on(chance, page, zoom, width, height)


class _Crops(CropBatches):
    replayed = 0.0

    def shelf(self, chance: Chance) -> Library:
        return _GENERATED if chance.maybe(self.replayed) else self.library


def _library(pages: Iterable[tuple[Pixels, Sequence[Drawing]]]) -> Library:
    library = Library(is_users=True)
    for pixels, drawings in pages:
        zoom = math.sqrt(_PLATE_AREA_PX / (pixels.shape[0] * pixels.shape[1]))
        scaled = [replace(drawing, outline=outline_from(np.array(drawing.outline) * zoom)) for drawing in drawings]
        add_accepted_page(library, ink_of(shrink(grey_of(pixels), zoom)), scaled)
    if not library.assorted:
        raise SherdlabError("The pages to train on hold no drawing. Accept some that do.")
    return library


def _detector(start: Model) -> SegmentationModel:
    detector = new_detector()
    detector.load_state_dict(load_file(start.folder / "detector.safetensors"))
    return detector


def _classifier(start: Model, profile: Profile, library: Library) -> Classifier:
    """It keeps the heads that the profile still has. A class that nobody has given yet gets none."""
    known = (
        {head: list(values) for head, values in start.facts.classifier.heads.items()} if start.facts.classifier else {}
    )
    given = {name for cutout in library.assorted for name in cutout.classes}
    heads: Heads = {
        group.name: group.values
        for group in profile.classes
        if group.name in given or known.get(group.name) == group.values
    }
    classifier = Classifier(False, heads | {WANTED: HEADS[WANTED]})
    stored = load_file(start.folder / "classifier.safetensors")
    state = classifier.state_dict() | {name: value for name, value in stored.items() if name.startswith("backbone.")}
    for index, (head, values) in enumerate(classifier.classes.items()):
        for row, value in enumerate(values):
            if value in known.get(head, ()):
                for part in ("weight", "bias"):
                    learnt = stored[f"heads.{list(known).index(head)}.{part}"]
                    state[f"heads.{index}.{part}"][row] = learnt[known[head].index(value)]
    classifier.load_state_dict(state)
    return classifier


def retrained(
    model: Model,
    profile: Profile,
    pages: Iterable[tuple[Pixels, Sequence[Drawing]]],
    steps: int,
    seed: int,
    folder: Path,
) -> Model:
    """Writes the new model to `folder`. What has no weights to train further starts from the pottery model's."""
    torch.manual_seed(seed)
    start = model if (model.folder / "detector.safetensors").exists() else Model.named("pottery")
    library, knows_pottery = _library(pages), model.facts.knows_pottery
    detector, classifier = _detector(start), _classifier(start, profile, library)
    plates, crops = _Plates(library, seed, _PLATES), _Crops(library, seed, _CROPS)
    plates.replayed = crops.replayed = _REPLAYED * knows_pottery
    crops.heads = classifier.classes
    # Small steps keep what is known of pottery. Another material has nothing to lose.
    pace = 0.4 if knows_pottery else 1
    optimizers = detector_optimizers(detector, 3e-3 * pace)
    fit(detector, DetectorLoss(detector), optimizers, plates, steps, folder.with_name("detector.pt"), settled=True)
    optimizers, steps = classifier_optimizers(classifier, 8e-4 * pace), math.ceil(steps / 2)
    fit(
        classifier,
        ClassifierLoss(classifier),
        optimizers,
        crops,
        steps,
        folder.with_name("classifier.pt"),
        settled=True,
    )
    packed = pack(detector, classifier, "".join(filter(str.isalnum, profile.name)), folder)
    inherited = {"calibration": start.facts.calibration, "knows_pottery": knows_pottery}
    packed = replace(packed, facts=packed.facts.model_copy(update=inherited))
    packed.save_facts()
    return packed
