import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from sherdlab_core.profiles import load_profile
from sherdlab_core.reading.sighting import sight_in
from sherdlab_core.vision.finder import Finder
from sherdlab_core.vision.model import SHIPPED, session
from sherdlab_core.vision.tuning import Tuning
from training.calibration import logistic_fit
from training.generator.chance import Chance
from training.generator.cutout import pottery
from training.generator.library import Library, load_library
from training.generator.plates import random_plate
from training.networks import Classifier, new_detector
from training.samples import CropBatches


@pytest.mark.parametrize("seed", range(25))
def test_a_plate_s_boxes_hold_their_drawings_ink(seed):
    plate = random_plate(Chance(seed), Library(), 1024, 768)

    for number, (x0, y0, x1, y1) in enumerate(plate.boxes, 1):
        own = (plate.owners == number) & (plate.ink > 24)
        assert own.sum() == own[y0:y1, x0:x1].sum() > 0


def test_a_batch_depends_only_on_its_seed_and_step():
    first, again, other = (CropBatches(Library(), seed, 4)[3]["img"] for seed in (0, 0, 1))

    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_flips_change_the_classes_that_they_should():
    drawing = pottery(np.zeros((2, 2), np.uint8), "ENT", "TOP", "LEFT")

    assert drawing.mirrored().upturned().classes == {"type": "ENT", "position": "BOTTOM", "rotation": "RIGHT"}
    assert pottery(drawing.ink, None, None, "NO_SECTION").mirrored().classes == {"rotation": "NO_SECTION"}


def test_the_library_finds_every_kind_of_real_drawing(real_data):
    library = load_library(real_data / "drawings")

    assert min(map(len, (library.sectioned, library.assorted, library.faces, library.clutter))) > 250
    assert min(len(page.drawings) for page in library.pages) > 15


def test_the_command_trains_resumes_and_writes_a_model_that_serves(tmp_path, plate):
    def train(steps):
        options = (
            f"--no-pretrained --detector-batch 1 --classifier-batch 2 --classifier-steps 2 --detector-steps {steps}"
        )
        command = [
            sys.executable,
            "-m",
            "training",
            "--out",
            tmp_path / "model",
            "--calibration-pages",
            "1",
            *options.split(),
        ]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    train(2)
    first = load_file(tmp_path / "model/detector.safetensors")
    log = train(3)

    assert log.count("losses") == 1  # the classifier was finished already
    assert not torch.equal(
        first["model.0.conv.weight"], load_file(tmp_path / "model/detector.safetensors")["model.0.conv.weight"]
    )
    (tmp_path / "profile.toml").write_text('model = "model"')
    finder = Finder(load_profile(tmp_path / "profile.toml"), Tuning())
    assert finder.version != Finder(load_profile(), Tuning()).version
    assert set(sight_in(plate, (0, 0, 300, 380), finder).classes) == {"type", "position", "rotation"}


@pytest.mark.parametrize(("name", "make"), [("detector", new_detector), ("classifier", lambda: Classifier(False))])
def test_the_shipped_trainable_and_serving_copies_agree(name, make):
    model = make().eval()
    model.load_state_dict(load_file(SHIPPED / "pottery" / f"{name}.safetensors"))
    ink = CropBatches(Library(), 0, 1)[0]["img"]

    served = session(SHIPPED / "pottery" / f"{name}.onnx").run(None, {"image": ink.numpy()})[0]

    with torch.no_grad():
        output = model(ink)[0]
    trained = (output[0][:, 4] if name == "detector" else output).numpy()
    assert (served[:, 4] if name == "detector" else served) == pytest.approx(trained, abs=0.05)


def test_the_shipped_model_is_under_45_mb():
    assert 1e6 < sum(file.stat().st_size for file in (SHIPPED / "pottery").iterdir()) < 45e6


def test_calibration_recovers_the_weights_that_made_the_outcomes():
    random = np.random.default_rng(0)
    evidence = np.column_stack([random.normal(0, 2, (20_000, 2)), np.ones(20_000)])
    true = random.random(20_000) < 1 / (1 + np.exp(-evidence @ (1.2, 0.3, -0.7)))

    assert logistic_fit(evidence, true) == pytest.approx((1.2, 0.3, -0.7), abs=0.06)
