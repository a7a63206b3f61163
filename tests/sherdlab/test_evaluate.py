import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from ultralytics.utils.metrics import ap_per_class

import sherdlab
from sherdlab_core.scoring import OVERLAPS, accuracy
from sherdlab_core.workspace import Workspace
from tests.support import annotation, box, sherdlab_command, verdict_of


@pytest.fixture
def reviewed(demo_book, tmp_path):
    """One page on which the model has, by the review's account, one drawing too many, one too few and a wrong side."""
    sherdlab.run(demo_book, tmp_path / "run", pages="1")
    workspace = Workspace(tmp_path / "run")
    _, second, *rest = verdict_of(workspace, page := workspace.pages()[0]).statement.drawings
    second = replace(second, classes=second.classes | {"rotation": "RIGHT"})
    workspace.record(page, annotation(second, *rest, box(300, 2900, 900, 3100)))
    return tmp_path / "run"


def test_a_workspace_and_its_yolo_set_give_the_same_figures(reviewed, tmp_path):
    sherdlab.export(reviewed, tmp_path / "export")
    result = sherdlab_command("evaluate", reviewed, "--out", tmp_path / "first")
    of_set = sherdlab.evaluate(tmp_path / "export", tmp_path / "second", split="train")

    assert result.returncode == 0
    report = json.loads((tmp_path / "first/evaluation.json").read_text())
    assert (report["mask"]["precision"], report["mask"]["recall"]) == (0.889, 0.889)
    assert (of_set.box.precision, of_set.mask.map50) == (0.889, report["mask"]["map50"])
    assert report["heads"]["rotation"]["RIGHT"] == {
        "precision": 1,
        "recall": 0.5,
        "given": {"LEFT": 1, "RIGHT": 1, "NO_SECTION": 0},
    }
    assert of_set.heads["rotation"].counts["RIGHT"] == report["heads"]["rotation"]["RIGHT"]["given"]
    assert Image.open(tmp_path / "first/misses.png").width == 3 * 280


def test_evaluating_into_the_export_folder_removes_nothing(reviewed):
    sherdlab.evaluate(reviewed, reviewed)

    assert len(list((reviewed / "crops").iterdir())) == 9
    assert (reviewed / "misses.png").exists()


def test_average_precision_agrees_with_ultralytics():
    random = np.random.default_rng(0)
    confidences = random.random(3000)
    hits = (confidences * 0.7 + random.random(3000) * 0.5)[:, None] > OVERLAPS

    ours = accuracy(hits, confidences, 2400, 0.5)

    theirs = ap_per_class(hits, confidences, np.zeros(3000), np.zeros(2400))[5][0]
    assert (ours.map50, ours.map50_95) == pytest.approx((theirs[0], theirs.mean()), abs=0.01)


def test_what_is_no_data_gets_a_message(demo_book, tmp_path):
    sherdlab.run(demo_book, tmp_path / "run", pages="4")
    (tmp_path / "list.yaml").write_text("- a")

    for data, cause in (
        (tmp_path, "neither a workspace"),
        ("run", "has been accepted"),
        ("list.yaml", "not the YAML"),
    ):
        with pytest.raises(sherdlab.SherdlabError, match=cause):
            sherdlab.evaluate(tmp_path / data, tmp_path / "out")
