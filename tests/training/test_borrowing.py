"""Other people's weights. PyPotteryLens's own cannot be fetched here, so files of the same shape stand in."""

import os
from copy import deepcopy

import pytest
import torch
from flask import Flask, send_file
from PIL import Image
from safetensors.torch import load_file
from ultralytics.nn.tasks import DetectionModel, SegmentationModel

import sherdlab
from ml_backend.server import serving
from sherdlab.workflows.models import model_with
from sherdlab_core.vision.classifier import Classifier
from sherdlab_core.vision.model import SHIPPED, Model
from tests.support import rows_of, sherdlab_command
from training.borrowing import LensClassifier, section_sides
from training.networks import new_detector


@pytest.fixture
def plate_file(plate, tmp_path):
    Image.fromarray(plate).save(tmp_path / "plate.png")
    return tmp_path / "plate.png"


def checkpoint(model, file, imgsz=640):
    torch.save({"model": deepcopy(model).half(), "train_args": {"imgsz": imgsz}}, file)
    return file


@pytest.mark.parametrize("name", ["yolov8n-seg.yaml", "yolo26n-seg.yaml"])
def test_converted_weights_compute_what_ultralytics_does(tmp_path, name):
    torch.manual_seed(0)
    yolo, image = SegmentationModel(name, nc=2, verbose=False).train(), torch.rand(1, 3, 160, 224)
    for layer in yolo.modules():  # else a new network's output does not depend on its input
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    yolo(image)
    yolo = yolo.half().float().eval()

    model = model_with("detector", str(checkpoint(yolo, tmp_path / "best.pt", 800)))

    table, _ = model.session("detector").run(None, {"image": image.numpy()})
    with torch.no_grad():
        (expected, _), _ = yolo(image)
    assert model.facts.detector.longest_px == 800
    assert table[0, :4] == pytest.approx(expected[0, :4].numpy(), abs=4)
    assert table[0, 4] == pytest.approx(expected[0, 4:6].amax(0).numpy(), rel=0.2)


def test_a_swapped_detector_finds_the_drawings_and_the_workspace_remembers_it(plate_file, tmp_path):
    # Our own network, made to take a grey page as an Ultralytics model does: paper 1, ink 0.
    yolo = new_detector().eval()
    yolo.load_state_dict(load_file(SHIPPED / "pottery/detector.safetensors"))
    del yolo.args
    stem = yolo.model[0]
    stem.bn.running_mean -= 1.3 * stem.conv.weight.data.sum((1, 2, 3))
    stem.conv.weight.data *= -1.3
    stem.conv.padding_mode = "replicate"

    sherdlab.run(plate_file, tmp_path / "out", detector=checkpoint(yolo, tmp_path / "best.pt", 720))
    sherdlab.run(plate_file, tmp_path / "out")

    rows = rows_of(tmp_path / "out")
    assert {row["number"] for row in rows} >= set("123456789")
    assert rows[0]["model_version"].startswith("detector-")
    sherdlab.run(plate_file, tmp_path / "out", model="pottery")
    assert rows_of(tmp_path / "out")[0]["model_version"].startswith("pottery-")


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("network", ["detector", "classifier"])
def test_pickled_code_is_refused_and_not_run(tmp_path, network):
    torch.save({"model": MakesAFolder(tmp_path / "ran")}, tmp_path / "bad.pt")

    with pytest.raises(sherdlab.SherdlabError, match="never run"):
        model_with(network, str(tmp_path / "bad.pt"))

    assert not (tmp_path / "ran").exists()


def test_the_wrong_kind_of_file_gets_a_message(plate_file, tmp_path):
    boxes_only = checkpoint(DetectionModel("yolov8n.yaml", verbose=False), tmp_path / "boxes.pt")
    torch.save({"weight": torch.zeros(1)}, tmp_path / "other.pth")

    for options, cause in (
        ({"detector": boxes_only}, "no Ultralytics segmentation model"),
        ({"classifier": tmp_path / "other.pth"}, "cannot be loaded as a PyPotteryLens classifier"),
        ({"detector": plate_file}, "Ultralytics .pt"),
        ({"detector": "absent.pt"}, "There is no model"),
        ({"model": tmp_path}, "holds model.json"),
    ):
        with pytest.raises(sherdlab.SherdlabError, match=cause):
            sherdlab.run(plate_file, tmp_path / "out", **options)


def test_a_lens_classifier_loads_by_its_hub_name_and_mirrors_nothing_if_it_knows_no_sides(plate_file, tmp_path):
    state = LensClassifier().state_dict()
    assert {key.rpartition(".")[0] for key in state if key.startswith("head1")} == {
        f"head1.{n}" for n in (0, 1, 4, 5, 8)
    }
    # Just over zero is FRAG once the sigmoid is applied, and would not be against 0.5.
    state |= {f"head{head}.8.weight": torch.zeros(1, 256) for head in (1, 2, 3)}
    state |= {f"head{head}.8.bias": torch.tensor([0.3]) for head in (1, 2, 3)}
    torch.save({"model_state_dict": state}, tmp_path / "lens.pth")
    hub = Flask("hub")

    @hub.get("/owner/lens/resolve/main/model_classifier.pth")
    def weights():
        response = send_file(tmp_path / "lens.pth", etag="abc123")
        response.headers["X-Repo-Commit"] = "1" * 40
        return response

    with serving(hub, "127.0.0.1", 0) as url:
        own = {"HF_ENDPOINT": url, "HF_HUB_CACHE": str(tmp_path / "hub"), "no_proxy": "127.0.0.1"}
        options = ["--classifier", "hf://owner/lens", "--out", tmp_path / "out"]
        result = sherdlab_command("run", plate_file, *options, env=os.environ | own)

    assert result.returncode == 0, result.stderr
    assert "It will mirror nothing" in result.stderr
    assert [(row["type"], row["position"], row["rotation"]) for row in rows_of(tmp_path / "out")] == [
        ("FRAG", "TOP", "")
    ] * 9


def test_sides_that_are_named_the_wrong_way_round_are_found_out():
    right_way = Model.named("pottery")
    wrong_way = deepcopy(right_way)
    wrong_way.facts.classifier.heads["rotation"] = dict.fromkeys(["RIGHT", "LEFT", "NO_SECTION"], 1)

    assert section_sides(Classifier(right_way)) == ("LEFT", "RIGHT")
    assert section_sides(Classifier(wrong_way)) == ("RIGHT", "LEFT")
